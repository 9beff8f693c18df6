// How the board and the story show a run that follows a pull request.
import type { FollowingView, RoundView } from '../../../domain/run/run-view';
import { roundState, usedText } from '../../../domain/pull-request/wording';
import { count, duration, oneLine } from '../../wording';
import type { Look } from '../output';
import { fit, spread } from './layout';

const ROUNDS_SHOWN = 7;

export function roundLines({ rounds }: FollowingView, { colours, width }: Look, busy: string): string[] {
  const mark = ({ outcome, status }: RoundView): string => {
    if (outcome) return outcome === 'pushed' || outcome === 'joined' ? colours.green('✓') : colours.red('✗');
    return status === 'waiting' || status === 'parked' ? colours.yellow('?') : colours.cyan(busy);
  };
  const hidden = rounds.length - ROUNDS_SHOWN;
  return [
    ...(hidden > 0 ? [fit(colours.dim(`  ${count(hidden, 'earlier follow-up')}`), width)] : []),
    ...rounds
      .slice(-ROUNDS_SHOWN)
      .map((round) =>
        spread(`${mark(round)} ${round.runId} ${oneLine(round.title)}`, colours.dim(roundState(round)), width),
      ),
  ];
}

export function followingFacts(following: FollowingView, now: number): [string, string | undefined][] {
  const { lookedAt, rounds } = following;
  const asking = rounds.find(({ outcome, status }) => !outcome && (status === 'waiting' || status === 'parked'));
  return [
    ['Used', usedText(following)],
    ['Looked', lookedAt && `${duration(now - Date.parse(lookedAt))} ago`],
    ['Asks', asking && `septet watch ${asking.runId}`],
  ];
}
