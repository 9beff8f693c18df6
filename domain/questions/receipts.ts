import { excusesIn } from '../gate/excuses';
import type { RunEvent } from '../run/journal';
import { isComplete } from '../run/progress';
import type { RunRecord } from '../run/record';
import { readSignal, type Reading } from './answers';
import type { SignalName } from './signals';

export interface Arrived {
  name: SignalName;
  /** Its number among the signals of that name that one workflow execution has had. */
  nth: number;
  args: unknown[];
  /** False if it came while the open question's text was still being stored. */
  shown: boolean;
  /** Says that this `resume` has moved the run to another host. */
  moved?: string;
}

const TOO_LATE =
  'These words came too late: the last stage has passed, so no seat gets them. Send them with septet continue, once the run has ended.';

const NOT_EXCUSED =
  'Nothing was excused, because not all of that names listed tests. Code gets the words, and the run asks again.';

/** The journal's key for a signal. It can be made from the execution's history too, so none is lost with a workflow. */
export function signalKey(execution: string | null, { name, nth }: Pick<Arrived, 'name' | 'nth'>): string {
  return `${name}.${nth}.${execution}`;
}

/** Decides a signal by the question that the journal has open, so an answer is to the very text that is stored there. */
export function readArrived(record: RunRecord, { name, args, shown, moved }: Arrived): Reading {
  const { end } = record;
  const { open, signals, paused } = record.questions;
  // Nobody needs to have read a pause to end it.
  const asked = open && { id: open.question.id, topic: open.topic, shown: shown || open.topic.kind === 'paused' };
  const { receipt, answer } = readSignal(name, args, asked);
  const lifts = name === 'resume' && paused && !answer && !receipt.question;
  const listed = record.gates.last?.red?.excusable?.tests ?? [];
  const misses = answer?.decision === 'excuse' && excusesIn(answer.items ?? [], listed).length === 0;
  const effect = moved ?? (lifts ? 'The run is no longer paused.' : misses ? NOT_EXCUSED : undefined);
  if (receipt.key && signals.some(({ key }) => key === receipt.key)) {
    return { receipt: { ...receipt, key: undefined, outcome: 'ignored', detail: 'A repeat of an earlier signal.' } };
  }
  const isNote = receipt.outcome === 'noted';
  const late = (isNote || answer?.text !== undefined) && (isComplete(record) || end !== undefined);
  if (end) return { receipt: { ...receipt, late, outcome: 'ignored', detail: `The run had ended (${end.status}).` } };
  if (name === 'pause' && isComplete(record))
    return {
      receipt: { ...receipt, late, outcome: 'ignored', detail: 'Only delivery is left, which spends nothing.' },
    };
  if (late) {
    const outcome = answer || effect ? 'answered' : 'ignored';
    const detail = `${effect ?? (answer ? receipt.detail : '')} ${TOO_LATE}`.trim();
    return { receipt: { ...receipt, late, outcome, detail }, answer: answer && { ...answer, text: undefined } };
  }
  return { receipt: effect ? { ...receipt, outcome: isNote ? 'noted' : 'answered', detail: effect } : receipt, answer };
}

/** `identity` is who Temporal says sent it. It is kept whatever the payload claims. */
export function eventsOfSignal({ receipt, answer }: Reading, identity?: string | null): RunEvent[] {
  const sender = receipt.sender || identity || 'a Temporal client';
  const answered: RunEvent[] = answer ? [{ type: 'answered', answer: { ...answer, by: sender } }] : [];
  return [{ type: 'signalled', receipt: { ...receipt, sender, identity: identity || undefined } }, ...answered];
}
