import { SEATS, type Seat } from '../models/seats';
import type { Vote } from './journal';
import type { DecisionView } from './run-view';

/** Counts one seat's votes, and says whether it took a new position. A decision is agreed when all choose the same. */
export function castVotes(decisions: DecisionView[], seat: Seat, round: number, votes: Vote[]): boolean {
  let moved = false;
  for (const { decision: id, option: choice, reason, concern } of votes) {
    const decision = decisions.find((candidate) => candidate.id === id);
    if (!decision) continue;
    let option = decision.options.find(({ id: known, text }) => known === choice || sameText(text, choice));
    if (!option) {
      option = { id: `${seat}-${round + 1}`, text: choice, addedBy: seat };
      decision.options.push(option);
    }
    const earlier = decision.votes.find((vote) => vote.seat === seat);
    moved ||= earlier?.option !== option.id;
    decision.votes = [
      ...decision.votes.filter((vote) => vote !== earlier),
      { seat, option: option.id, reason, concern: concern ?? earlier?.concern },
    ].sort((a, b) => SEATS.indexOf(a.seat) - SEATS.indexOf(b.seat));
    decision.debateRounds = round;
    const unanimous = decision.votes.length === SEATS.length && decision.votes.every((v) => v.option === option.id);
    decision.agreed = unanimous ? option.id : undefined;
  }
  return moved;
}

function sameText(a: string, b: string): boolean {
  return a.trim().toLowerCase() === b.trim().toLowerCase();
}
