import { hasEnded, isDone, type FollowingView, type RoundView, type RunSummary } from '../run/run-view';
import { capped } from '../text/text';
import { dollars, shortCommit } from '../text/wording';

export function statusName({ status, phase }: Pick<RunSummary, 'status' | 'phase'>): string {
  return status === 'running' && phase === 'follow' ? 'following' : status;
}

export function roundState({ status, outcome, pushed }: RoundView): string {
  if (pushed) return `pushed ${shortCommit(pushed)}`;
  if (outcome === 'pushed') return 'no change';
  if (outcome === 'joined') return 'merged by the next';
  if (outcome === 'outdated') return 'not pushed: the branch was rewritten';
  if (outcome === 'stopped') return 'not pushed';
  if (hasEnded(status)) return isDone(status) ? 'to be pushed' : status;
  return status === 'waiting' || status === 'parked' ? 'needs you' : status;
}

export function usedText({ used, limits }: FollowingView): string {
  return `${used.rounds} of ${limits.rounds} follow-ups, ${dollars(used.usd)} of ${dollars(limits.usd)}`;
}

export function followingWarnings({ trouble, outsiders }: FollowingView): string[] {
  const names = capped(outsiders, 10).join(', ');
  return [
    trouble && `${trouble} Septet keeps trying.`,
    names &&
      `Comments by ${names} started nothing: as far as the token can tell, they may not write to the repository.`,
  ].flatMap((text) => text || []);
}
