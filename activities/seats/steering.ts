// What the person does to a seat that is at work: notes and pauses. Both are read from the journal at each step.
import type { RunRecord } from '../../domain/run/record';
import type { RunContext } from '../run/context';

/** The duties that can act on a note, and so get it at once. A judge reads what was said before its turn began. */
export const STEERED = ['plan', 'code', 'agent'];

/** A request was not sent, since the person has paused the run. */
export class Paused extends Error {}

export type LatestRecord = () => Promise<RunRecord>;

/** Reads the journal again only when it has grown, which at most steps it has not. */
export function latestRecord({ store, runId }: Pick<RunContext, 'store' | 'runId'>): LatestRecord {
  let known: { length: number; record: RunRecord } | undefined;
  return async () => {
    const length = await store.journal.length(runId);
    if (known?.length !== length) known = { length, record: await store.record(runId) };
    return known.record;
  };
}
