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
  'These words came too late: the last stage has passed, so no seat gets them. Start another run for them.';

/** The journal's key for a signal. It can be made from the execution's history too, so none is lost with a workflow. */
export function signalKey(execution: string | null, { name, nth }: Pick<Arrived, 'name' | 'nth'>): string {
  return `${name}.${nth}.${execution}`;
}

/** Decides a signal by the question that the journal has open, so an answer is to the very text that is stored there. */
export function readArrived(record: RunRecord, { name, args, shown, moved }: Arrived): Reading {
  const { end } = record;
  const { open, signals } = record.questions;
  const { receipt, answer } = readSignal(name, args, open && { id: open.question.id, topic: open.topic, shown });
  if (receipt.key && signals.some(({ key }) => key === receipt.key)) {
    return { receipt: { ...receipt, key: undefined, outcome: 'ignored', detail: 'A repeat of an earlier signal.' } };
  }
  const isNote = receipt.outcome === 'noted';
  const late = (isNote || answer?.text !== undefined) && (isComplete(record) || end !== undefined);
  if (end) return { receipt: { ...receipt, late, outcome: 'ignored', detail: `The run had ended (${end.status}).` } };
  if (late) {
    const outcome = answer || moved ? 'answered' : 'ignored';
    const detail = `${moved ?? (answer ? receipt.detail : '')} ${TOO_LATE}`.trim();
    return { receipt: { ...receipt, late, outcome, detail }, answer: answer && { ...answer, text: undefined } };
  }
  return { receipt: moved ? { ...receipt, outcome: isNote ? 'noted' : 'answered', detail: moved } : receipt, answer };
}

/** `identity` is who Temporal says sent it. It is kept whatever the payload claims. */
export function eventsOfSignal({ receipt, answer }: Reading, identity?: string | null): RunEvent[] {
  const sender = receipt.sender || identity || 'a Temporal client';
  const answered: RunEvent[] = answer ? [{ type: 'answered', answer: { ...answer, by: sender } }] : [];
  return [{ type: 'signalled', receipt: { ...receipt, sender, identity: identity || undefined } }, ...answered];
}
