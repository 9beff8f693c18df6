// The journal is the truth, and a workflow only carries it on. So whatever is wrong with one, another can be started.
// Workers and commands may do this side by side, and may die half way: every step here can be repeated.
import type { Client, WorkflowExecutionDescription } from '@temporalio/client';
import { eventsOfSignal, readArrived } from '../../domain/questions/receipts';
import type { RunInput } from '../../domain/questions/signals';
import { Mismatch, type Hold, type Memo } from '../../domain/run/hold';
import type { RunEvent } from '../../domain/run/journal';
import { latestQuestion } from '../../domain/run/progress';
import { recordOf } from '../../domain/run/record';
import { hasEnded } from '../../domain/run/run-view';
import { inline, item, quote } from '../../domain/text/markdown';
import { joined } from '../../domain/text/text';
import { keyed, OLDER_DATABASE } from '../store/journal';
import type { StoredRun } from '../store/runs';
import type { Store } from '../store/store';
import { readRemains, type Remains } from './remains';
import { startWorkflow, type Place } from './start';

export type Servers = Place & { store: Store };

/** Begins the reasons that Septet itself gives for a termination. */
const OURS = 'Septet: ';
const UPGRADE = `${OURS}another version carries this run on.`;
const MAX_TASK_ATTEMPTS = 8;
const MAX_REASON_LENGTH = 2000;
const MAX_QUOTED_SIGNALS = 10;
const MAX_QUOTE_LENGTH = 500;

/**
 * Leaves an unfinished run with a sound workflow of this version. After an upgrade the run simply goes on. After
 * anything else it is parked, and the reason is returned.
 */
export async function ensureWorkflow(
  servers: Servers,
  runId: string,
  { cancel = false }: { cancel?: boolean } = {},
): Promise<{ ended?: boolean; parked?: string }> {
  const { store, temporal } = servers;
  // Read first: whatever is stored after Temporal has been asked is some newer workflow's doing.
  const run = await store.runs.get(runId);
  if (!run || (hasEnded(run.status) && !cancel)) return { ended: true };
  const hold: Hold = { runId, execution: run.execution, mark: { events: 0 } };

  const last = await describe(temporal, runId);
  if (last && isRunning(last)) {
    const flaw = hasEnded(run.status) ? `${OURS}The run has ended.` : await flawIn(servers, last);
    if (!flaw) return {};
    await temporal.workflow.getHandle(runId, last.runId).terminate(flaw);
  }
  const { end, work } = await store.record(runId);
  if (end && !(cancel && end.failure)) return { ended: true };

  const remains = last && (await readRemains(temporal, runId, last.runId));
  const cancelling = cancel || remains?.cancelRequested;
  const reason = last ? whyClosed(last, remains?.lastWords) : run.execution || work.base ? LOST : undefined;
  let parked: string | undefined;
  try {
    const stored = new Set(await store.journal.keys(runId));
    const left = (remains?.signals ?? []).filter(({ key }) => !stored.has(`${key}:signalled`));
    const { asked = 0 } = (last?.memo ?? {}) as Memo;
    if (reason && !cancelling) parked = await park(store, hold, { cause: reason, asked, left });
    if (!end) await takeLeftSignals(store, hold, left, reason !== undefined);
  } catch (error) {
    if (error instanceof Mismatch) return {};
    // A journal that cannot be written must not stand between a cancel and the work that it keeps.
    if (!cancelling) throw error;
  }
  await startWorkflow(servers, { ...inputOf(run, remains), cancel: cancelling });
  return { parked };
}

const LOST = "Temporal does not know the run's workflow: its data was lost, or another server is selected.";

function inputOf({ runId, title, execution, options }: StoredRun, remains?: Remains): RunInput {
  return { ...(options ?? remains?.options), runId, title, previous: execution };
}

function describe(temporal: Client, runId: string): Promise<WorkflowExecutionDescription | undefined> {
  return temporal.workflow
    .getHandle(runId)
    .describe()
    .catch((error: Error) => (error.name === 'WorkflowNotFoundError' ? undefined : Promise.reject(error)));
}

function isRunning({ status }: WorkflowExecutionDescription): boolean {
  return !['COMPLETED', 'FAILED', 'CANCELLED', 'TERMINATED', 'TIMED_OUT'].includes(status.name);
}

/** A workflow at work has its hold checked by its activities. This finds what none of them will. */
async function flawIn(
  { store, temporal, version: ours }: Servers,
  workflow: WorkflowExecutionDescription,
): Promise<string | undefined> {
  const { workflowId: runId, runId: execution, raw, historyLength } = workflow;
  const { version, asked, waitsAt } = (workflow.memo ?? {}) as Memo;
  if (version !== ours) return UPGRADE;
  if ((raw.pendingWorkflowTask?.attempt ?? 0) >= MAX_TASK_ATTEMPTS) {
    return `${OURS}The workflow's task failed ${MAX_TASK_ATTEMPTS} times in a row. The worker's log says why.`;
  }
  if (!waitsAt || raw.pendingWorkflowTask) return undefined;
  try {
    await store.journal.check({ runId, execution, mark: waitsAt });
    if ((await store.record(runId)).questions.open?.question.id === `q${asked}`) return undefined;
    throw new Mismatch(
      `The workflow waits at question q${asked}, and the journal is past it: Temporal's data is older.`,
    );
  } catch (error) {
    if (!(error instanceof Mismatch)) throw error;
    const now = await describe(temporal, runId);
    const stoodStill = now?.runId === execution && now.historyLength === historyLength;
    return stoodStill ? OURS + error.message : undefined;
  }
}

function whyClosed({ status }: WorkflowExecutionDescription, lastWords = ''): string | undefined {
  if (lastWords === UPGRADE) return undefined;
  if (lastWords.startsWith(OURS)) return lastWords.slice(OURS.length);
  if (status.name === 'FAILED') return lastWords;
  if (status.name === 'COMPLETED') return `${OLDER_DATABASE} The workflow has ended, and the journal lacks its end.`;
  return `The run's workflow was terminated in Temporal${lastWords ? `: ${lastWords}` : '.'}`;
}

/** Its question comes after any that the workflow had asked, so that no answer to a lost one can fit a new one. */
async function park(
  store: Store,
  hold: Hold,
  { cause, asked, left }: { cause: string; asked: number; left: Remains['signals'] },
): Promise<string | undefined> {
  const events = await store.journal.read(hold.runId);
  const [record, latest] = [recordOf(events), latestQuestion(events)];
  const id = `q${Math.max(latest, asked) + 1}`;
  const reason = cause.slice(0, MAX_REASON_LENGTH);
  // A reset sends signals again that the journal has had.
  const words = left
    .map((signal) => readArrived(record, { ...signal, shown: false }).receipt.text ?? '')
    .filter((text) => text && !record.questions.signals.some((known) => known.text === text))
    .slice(-MAX_QUOTED_SIGNALS)
    .map((text) => item(inline(text.slice(0, MAX_QUOTE_LENGTH))));
  const body = joined([
    quote(reason),
    asked > latest && `The workflow had asked question q${asked}, of which the journal knows nothing.`,
    words.length > 0 && `These words of yours had reached only Temporal:\n\n${words.join('\n')}`,
    'The run goes on from what the journal has, as it is shown here. What that lacks is done, or asked, again.',
  ]);
  const event: RunEvent = {
    type: 'asked',
    topic: { kind: 'parked', reason },
    question: {
      id,
      kind: 'parked',
      title: 'The run is parked',
      body,
      actions: { resume: 'carry on from the journal' },
    },
  };
  const added = await store.journal.append(hold.runId, keyed(`after.${hold.execution}`, [event]), hold);
  return added.length > 0 ? reason : undefined;
}

/** Gives a receipt to each signal that Temporal took and the journal lacks. None of them answers a parking. */
async function takeLeftSignals(store: Store, hold: Hold, left: Remains['signals'], parked: boolean): Promise<void> {
  for (const signal of left) {
    const record = await store.record(hold.runId);
    const shown = !parked && signal.at >= Date.parse(record.questions.open?.question.openedAt ?? '');
    const reading = readArrived(record, { ...signal, shown });
    await store.journal.append(hold.runId, keyed(signal.key, eventsOfSignal(reading, signal.identity)), hold);
  }
}
