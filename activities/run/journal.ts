import { Context } from '@temporalio/activity';
import type { Reading } from '../../domain/answers';
import type { Standing } from '../../domain/assignment';
import { Config } from '../../domain/config';
import type { RunEvent } from '../../domain/journal';
import type { Topic } from '../../domain/questions';
import type { SignalName } from '../../domain/signals';
import { keyed } from '../../infra/store/journal';
import { configOf, storedRun, type Host } from './context';
import { notify } from './notify';
import { planText } from './plan-text';
import { questionText, temporalDetails } from './question-text';

/** The workflow's own reads and writes. They need only Postgres, so any worker can serve them. */
export interface RecordActivities {
  standing(runId: string): Promise<Standing>;
  /** Returns the text for Temporal's UI. */
  openQuestion(runId: string, id: string, topic: Topic): Promise<string>;
  recordSignal(runId: string, place: { number: number; ofItsName: number }, reading: Reading): Promise<void>;
  approveInAdvance(runId: string, by: string): Promise<void>;
  passStage(runId: string, stage: number, commit: string): Promise<void>;
  /** The run's host, unless that is lost: then the run moves to this one. */
  livingHost(runId: string, current: string): Promise<{ id: string; name: string }>;
  end(runId: string, ending: Omit<Extract<RunEvent, { type: 'ended' }>, 'type'>): Promise<void>;
}

export function recordActivities(host: Host): RecordActivities {
  const { store, home } = host;
  const add = async (runId: string, key: string, ...events: RunEvent[]): Promise<boolean> =>
    (await store.journal.append(runId, keyed(key, events))).length > 0;

  return {
    async standing(runId) {
      const [record, { gateAttempts, reviewRounds }] = await Promise.all([store.record(runId), limitsOf(host, runId)]);
      const { findings, ledger, draft } = record;
      return {
        planConcerns: draft?.concerns.length ?? 0,
        disputed: record.meeting.filter(({ agreed }) => !agreed).length,
        stages: draft?.plan.stages.length ?? 0,
        gateProposed: record.proposal !== undefined,
        findings: {
          open: findings.having('open').length,
          confirmed: findings.having('confirmed').length,
          answered: findings.having('answered').length,
        },
        notes: {
          open: ledger.having('open').length,
          answered: ledger.having('answered').length,
          held: ledger.having('held').length,
        },
        missingCriteria: record.missing.length,
        unheardNotes: record.unheardNotes,
        limits: { gateAttempts, reviewRounds },
      };
    },

    async openQuestion(runId, id, topic) {
      const record = await store.record(runId);
      const asked = record.open?.question.id === id ? record.open.question : undefined;
      const question = asked ?? { id, kind: topic.kind, ...questionText(topic, record) };
      if (await add(runId, id, { type: 'asked', topic, question })) {
        await notify(host, runId, { event: 'question', message: question.title });
      }
      return temporalDetails(runId, topic, question);
    },

    async recordSignal(runId, { number, ofItsName }, { receipt, answer }) {
      const named =
        receipt.sender ?? (receipt.outcome === 'ignored' ? undefined : await senderOf(receipt.signal, ofItsName));
      const sender = named || 'a Temporal client';
      const answered: RunEvent[] = answer ? [{ type: 'answered', answer: { ...answer, by: sender } }] : [];
      await add(runId, `signal${number}`, { type: 'signalled', receipt: { ...receipt, sender } }, ...answered);
    },

    async approveInAdvance(runId, by) {
      const markdown = planText(await store.record(runId), { inAdvance: true });
      await add(runId, 'plan', { type: 'approved-in-advance', by, markdown });
    },

    async passStage(runId, stage, commit) {
      await add(runId, `s${stage}`, { type: 'stage-passed', stage, commit });
    },

    async livingHost(runId, current) {
      const known = await store.hosts.get(current);
      if (!known.lost || current === home.id) return known;
      await store.runs.moveTo(runId, home.id);
      return store.hosts.get(home.id);
    },

    async end(runId, ending) {
      if (!(await add(runId, 'run', { type: 'ended', ...ending }))) return;
      const message = ending.branch ? `${ending.status}, on the branch ${ending.branch}` : ending.status;
      await notify(host, runId, { event: ending.status, message });
    },
  };
}

/** A file that is broken just now parks the run at its next step, with the reason. Until then the defaults serve. */
async function limitsOf(host: Host, runId: string): Promise<Config['limits']> {
  const run = await storedRun(host.store, runId);
  try {
    return configOf(host, run).limits;
  } catch {
    return Config.parse({}).limits;
  }
}

/** Temporal knows who sent a signal, but tells a workflow only through its history. */
async function senderOf(signal: SignalName, ofItsName: number): Promise<string | undefined> {
  const { client, info } = Context.current();
  const { workflowId = '', runId } = info.workflowExecution ?? {};
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  const signals = (events ?? []).flatMap((event) => event.workflowExecutionSignaledEventAttributes ?? []);
  return signals.filter(({ signalName }) => signalName === signal)[ofItsName - 1]?.identity ?? undefined;
}
