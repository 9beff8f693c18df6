import { UsageError } from '../errors';
import { DurationText, toMilliseconds } from '../text/duration';
import { clip, oneLine } from '../text/text';
import { STATUSES, type RunStatus } from './run-view';

/** A run must pass all that is given. */
export interface RunFilter {
  status?: RunStatus[];
  owner?: string;
  /** Only the caller's own. */
  mine?: boolean;
  /** Any part of the repository's folder or URL. */
  repository?: string;
  /** Started within this time, such as `7d`, or from this ISO date or time on. A date alone is in UTC. */
  since?: string;
}

export interface OwnerSpend {
  /** Missing for runs that were stored with none. */
  owner?: string;
  runs: number;
  usd: number;
}

export type CheckedFilter = Omit<RunFilter, 'mine' | 'since'> & { since?: Date };

export function checkedFilter({ status, owner, mine, repository, since }: RunFilter, caller: string): CheckedFilter {
  const unknown = status?.find((each) => !STATUSES.includes(each));
  if (unknown !== undefined) throw new UsageError(`There is no status ${shown(unknown)}. Use ${STATUSES.join(', ')}.`);
  if (mine && owner !== undefined) throw new UsageError('Give --mine or --owner, not both.');
  if (`${owner}${repository}`.includes('\0')) throw new UsageError('No owner or repository has NUL in its name.');
  return { status, owner: mine ? caller : owner, repository, since: since === undefined ? since : momentOf(since) };
}

function momentOf(since: string): Date {
  if (DurationText.safeParse(since).success) return new Date(Math.max(0, Date.now() - toMilliseconds(since)));
  const day = /^\d{4}-\d\d-\d\d(?=T|$)/.exec(since)?.[0];
  // JavaScript takes the 30th of February for a day in March.
  if (day && !Number.isNaN(Date.parse(since)) && new Date(day).toISOString().startsWith(day)) return new Date(since);
  throw new UsageError(`--since must be a time such as 12h or 7d, or a date such as 2026-03-01, not ${shown(since)}.`);
}

function shown(text: string): string {
  return `"${clip(oneLine(text), 40)}"`;
}
