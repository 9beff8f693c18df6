import type { TestCounts } from '../gate/gate';
import type { Message } from '../questions/questions';
import type { UnreadFile } from '../review/types';
import type { Behind } from '../run/behind';
import type { RunView } from '../run/run-view';
import { capped, fileSize } from './text';

export function number(value: number): string {
  return value.toLocaleString('en-US');
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${number(amount)} ${amount === 1 ? noun : plural}`;
}

export function dollars(usd: number): string {
  return usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`;
}

export function behindText({ branch, commits, conflicts }: Behind): string {
  const moved = `${branch} has ${count(commits, 'commit')} that this branch lacks`;
  if (!conflicts) return `${moved}, and no history in common with it.`;
  if (conflicts.length === 0) return `${moved}, and merges without a conflict.`;
  return `${moved}, and conflicts with it in ${capped(conflicts, 5).join(', ')}.`;
}

/** For a cancelled run that left no branch. */
export function nothingKept({ kind }: Pick<RunView, 'kind'>): string {
  if (kind === 'follow') return 'The pull request stays as it is, and is no longer followed.';
  return kind === 'review' ? 'The review was not finished.' : 'Nothing was built, so there is no branch.';
}

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${seconds}s`;
  if (hours === 0) return `${minutes}m ${seconds % 60}s`;
  return hours < 48 ? `${hours}h ${minutes % 60}m` : `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export function shortCommit(commit: string): string {
  return commit.slice(0, 7);
}

export function testCounts({ passed, failed, skipped }: TestCounts): string {
  if (passed + failed + skipped === 0) return 'no test counted';
  return [`${number(passed)} passed`, failed && `${number(failed)} failed`, skipped && `${number(skipped)} skipped`]
    .filter(Boolean)
    .join(', ');
}

export function whyUnread({ why, bytes }: UnreadFile): string {
  return bytes === undefined ? `${why}, deleted` : `${why}, ${fileSize(bytes)}`;
}

export function answeredBy({ seat, commit }: NonNullable<Message['answer']>): string {
  if (seat === 'architect') return 'The Architect';
  return `Code, ${commit ? `at ${shortCommit(commit)}` : 'with no change'}`;
}
