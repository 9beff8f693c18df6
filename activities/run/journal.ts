import { Context } from '@temporalio/activity';
import type { Topic, Question } from '../../domain/questions/questions';
import { eventsOfSignal, readArrived, signalKey, type Arrived } from '../../domain/questions/receipts';
import type { RunKind } from '../../domain/questions/signals';
import { Mismatch, type Hold, type Marked } from '../../domain/run/hold';
import type { RunEvent, Stamped, Ending } from '../../domain/run/journal';
import {
  lastTurnOf,
  latestQuestion,
  mayPass,
  progressOf,
  type LastTurn,
  type Progress,
} from '../../domain/run/progress';
import type { BareReceipt, WorkflowStatus } from '../../domain/run/listing';
import { recordOf } from '../../domain/run/record';
import { keyed } from '../../infra/store/journal';
import { hasAttributes } from '../../infra/workflow/attributes';
import { configOrDefaults, storedRun, type WorkerServices } from './context';
import { onJournal } from './durably';
import { notify } from './notify';
import { placeActivities, type PlaceActivities } from './placing';
import { planText } from './plan-text';
import { questionText, temporalDetails } from './question-text';

type Result<T = void> = Promise<Marked<T>>;

/** The workflow's own reads and writes. They need only Postgres, so any worker can serve them. */
export interface RecordActivities extends PlaceActivities {
  /** Takes the run over from `previous`. `topic` is that of the open question. */
  open(
    hold: Hold,
    previous: string | null,
  ): Result<{
    host: string;
    repo: string;
    owner?: string;
    listed: boolean;
    questions: number;
    topic?: Topic;
    paused: boolean;
    ending?: Ending;
  }>;
  begin(hold: Hold, kind: RunKind, by: string): Result;
  progress(hold: Hold): Result<Progress>;
  lastTurn(hold: Hold, assignment: string): Result<LastTurn>;
  /** Returns what Temporal's UI is to show. */
  openQuestion(
    hold: Hold,
    id: string,
    topic: Topic,
  ): Result<{ question: WorkflowStatus['question']; details: string; listed: boolean }>;
  /** Stores the signal's receipt, and returns it with the id of the latest question that has an answer. */
  takeSignal(hold: Hold, arrived: Arrived): Result<{ receipt: BareReceipt; answered?: string; paused: boolean }>;
  approveInAdvance(hold: Hold, by: string): Result;
  passStage(hold: Hold, stage: number, commit: string): Result<boolean>;
  /** Does nothing while words of the person's have no answer. */
  passAnswer(hold: Hold): Result;
  /** The run's host, unless that is lost: then the run moves to this one. */
  livingHost(hold: Hold, current: string): Result<{ id: string; name: string; hosted?: boolean }>;
  end(hold: Hold, ending: Ending): Result;
}

export function recordActivities(host: WorkerServices): RecordActivities {
  const { store, home } = host;
  const add = async (hold: Hold, key: string, ...events: RunEvent[]): Promise<boolean> =>
    (await store.journal.append(hold.runId, keyed(key, events), hold)).length > 0;

  return {
    ...placeActivities(host),

    open: onJournal(
      host,
      async ({ runId }, _previous: string | null) => {
        const [run, events] = await Promise.all([storedRun(store, runId), store.journal.read(runId)]);
        const { end, questions } = recordOf(events);
        const about = { host: run.host, repo: run.repo, owner: run.owner, listed: await isListed() };
        const { open, paused } = questions;
        return { ...about, questions: latestQuestion(events), topic: open?.topic, paused, ending: end };
      },
      (hold, previous) => store.journal.handOver(hold, previous),
    ),

    begin: onJournal(host, async (hold, kind, by) => {
      await add(hold, 'start', { type: 'begun', kind, by });
    }),

    progress: onJournal(host, async ({ runId }) => {
      const [events, { gateAttempts, reviewRounds, quickLines }] = await Promise.all([
        store.journal.read(runId),
        configOrDefaults(host, runId).then(({ limits }) => limits),
      ]);
      return progressOf(events, { gateAttempts, reviewRounds, quickLines });
    }),

    lastTurn: onJournal(host, async ({ runId }, assignment) => {
      const turn = await store.transcripts.lastTurn(runId, assignment);
      return lastTurnOf(turn.outcome ? await store.journal.read(runId) : [], assignment, turn);
    }),

    openQuestion: onJournal(host, async (hold, id, topic) => {
      const events = await store.journal.read(hold.runId);
      const { task } = await storedRun(store, hold.runId);
      const text = textBefore(events, id, topic) ?? questionText(topic, recordOf(events), task);
      const question = { ...text, id, kind: topic.kind };
      const isNew = !events.some((event) => event.type === 'asked' && event.question.id === id);
      if (isNew) await add(hold, id, { type: 'asked', topic, question });
      await notify(host, { runId: hold.runId });
      const { body, ...brief } = question;
      return { question: brief, details: temporalDetails(hold.runId, topic, question), listed: await isListed() };
    }),

    takeSignal: onJournal(host, async (hold, arrived) => {
      const events = await store.journal.read(hold.runId);
      const reading = readArrived(recordOf(events), arrived);
      const identity = await identityOf(arrived).catch(() => undefined);
      await add(hold, signalKey(hold.execution, arrived), ...eventsOfSignal(reading, identity));
      // As they are stored: to a retry, its own first try looks like another signal.
      const stored = await store.journal.read(hold.runId);
      const { signals, paused } = recordOf(stored).questions;
      const { text, ...receipt } = signals.at(-1)!;
      return { receipt, paused, answered: stored.findLast((event) => event.type === 'answered')?.answer.question };
    }),

    approveInAdvance: onJournal(host, async (hold, by) => {
      const { task } = await storedRun(store, hold.runId);
      const markdown = planText(await store.record(hold.runId), { task, inAdvance: true });
      await add(hold, 'plan', { type: 'approved-in-advance', by, markdown });
    }),

    passStage: onJournal(host, async (hold, stage, commit) => {
      const record = await store.record(hold.runId);
      const { head } = record.work;
      if (head !== commit)
        throw new Mismatch(`The workflow had stage ${stage} at ${commit}, and the journal at ${head}.`);
      if (!record.stages.passed.has(stage) && !mayPass(record, stage)) return false;
      await add(hold, `s${stage}:${commit}`, { type: 'stage-passed', stage, commit });
      return true;
    }),

    passAnswer: onJournal(host, async (hold) => {
      const { messages } = await store.record(hold.runId);
      if (messages.unanswered.length === 0) await add(hold, 'answer', { type: 'answer-passed' });
    }),

    livingHost: onJournal(host, async ({ runId }, current) => {
      const known = await store.hosts.get(current);
      if (!known.lost || current === home.id) return known;
      await store.runs.moveTo(runId, home.id);
      return { ...(await store.hosts.get(home.id)), hosted: (await storedRun(store, runId)).hosted };
    }),

    end: onJournal(host, async (hold, ending) => {
      const by = ending.status === 'cancelled' ? await canceller().catch(() => undefined) : undefined;
      await add(hold, `end.${hold.execution}`, { type: 'ended', ...ending, by });
      await notify(host, { runId: hold.runId });
    }),
  };
}

/** A question keeps its text when it is shown again, as does a plan that a parking came in front of. */
function textBefore(events: Stamped[], id: string, topic: Topic): Omit<Question, 'openedAt'> | undefined {
  const sinceDraft = events.slice(events.findLastIndex(({ type }) => type === 'planned') + 1);
  const asked = sinceDraft.filter((event) => event.type === 'asked');
  const isSamePlan = (other: Topic): boolean => topic.kind === 'plan' && other.kind === 'plan';
  return asked.findLast((earlier) => earlier.question.id === id || isSamePlan(earlier.topic))?.question;
}

/** As with a signal, only the history says who asked. */
async function canceller(): Promise<string | undefined> {
  const { client, info } = Context.current();
  const { workflowId = '', runId } = info.workflowExecution ?? {};
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  return events?.flatMap((event) => event.workflowExecutionCancelRequestedEventAttributes?.identity || [])[0];
}

/** Asked anew each time: an operator may have added the attributes since, or Temporal may have lost its data. */
async function isListed(): Promise<boolean> {
  try {
    return await hasAttributes(Context.current().client);
  } catch {
    return false;
  }
}

type Signalled = { signalName?: string | null; identity?: string | null };

/** Of the history that was read last, so that a burst of signals costs one reading. */
let lastRead: { execution?: string; signals: Signalled[] } | undefined;

/** Temporal knows who sent a signal, but tells a workflow only through its history. */
async function identityOf({ name, nth }: Arrived): Promise<string | null | undefined> {
  const { client, info } = Context.current();
  const { workflowId = '', runId: execution } = info.workflowExecution ?? {};
  const find = (read: typeof lastRead): Signalled | undefined =>
    read?.signals.filter(({ signalName }) => signalName === name)[nth - 1];
  const known = lastRead?.execution === execution && find(lastRead);
  if (known) return known.identity;
  const { events } = await client.workflow.getHandle(workflowId, execution).fetchHistory();
  const signalled = (events ?? []).flatMap((event) => event.workflowExecutionSignaledEventAttributes ?? []);
  lastRead = { execution, signals: signalled.map(({ signalName, identity }) => ({ signalName, identity })) };
  return find(lastRead)?.identity;
}
