import { SEATS, type Seat } from '../models/seats';
import type { Line, Vote } from './journal';
import type { Criterion, Plan } from './plan';
import { THE_TASK } from './quick';
import type { DecisionView, PlanView } from './run-view';

export class Planning {
  meeting: DecisionView[] = [];
  /** The meeting's latest round in which a seat took a new position. */
  movedIn = 0;
  /** The Architect's latest plan, the Curator's concerns with it, and the last plan that the person was shown. */
  draft?: { plan: Plan; answers?: string; concerns: string[]; earlierConcerns: string[] };
  plan?: PlanView;
  /** A quick run's, once it has the full review. */
  private unplanned: Criterion[] = [];

  /** What the Validator must prove for a stage: its own criteria, and for the last stage all of them. */
  criteriaOf(stage: number): Criterion[] {
    const stages = this.plan?.stages ?? [{ criteria: this.unplanned }];
    return (stage === stages.length ? stages : stages.slice(stage - 1, stage)).flatMap(({ criteria }) => criteria);
  }

  apply(line: Line): void {
    if (line.type === 'framed') {
      this.meeting = line.decisions.map((decision) => ({ ...structuredClone(decision), votes: [], debateRounds: 0 }));
    } else if (line.type === 'voted') {
      if (castVotes(this.meeting, line.seat, line.round, line.votes)) this.movedIn = line.round;
    } else if (line.type === 'planned') {
      this.draft = { ...line, concerns: [], earlierConcerns: this.draft?.concerns ?? [] };
      for (const decision of this.meeting) decision.chosen = choiceOf(line.plan, decision);
    } else if (line.type === 'plan-checked' && this.draft) this.draft.concerns = line.concerns;
    else if (line.type === 'asked' && line.topic.kind === 'plan') this.show(line.question.body, line.topic.revision);
    else if (line.type === 'approved-in-advance') this.show(line.markdown, (this.plan?.revision ?? 0) + 1);
    else if (line.type === 'answered' && line.topic.kind === 'size' && line.decision === 'approve')
      this.unplanned = [THE_TASK];
    if (this.plan && (line.type === 'answered' || line.type === 'approved-in-advance') && approvesPlan(line))
      this.plan.approval = { by: line.by, inAdvance: line.type !== 'answered', at: line.at };
  }

  private show(markdown: string, revision: number): void {
    if (this.draft) this.plan = { ...this.draft.plan, revision, markdown };
  }
}

function choiceOf({ chose }: Plan, { id, options }: DecisionView): string | undefined {
  const { option } = chose?.find(({ decision }) => decision === id) ?? {};
  return options.find((known) => known.id === option)?.text ?? option;
}

export function approvesPlan(line: Line): boolean {
  if (line.type !== 'answered') return line.type === 'approved-in-advance';
  return line.topic.kind === 'plan' && line.decision === 'approve';
}

/** Counts one seat's votes, and says whether it took a new position. A decision is agreed when all choose the same. */
function castVotes(decisions: DecisionView[], seat: Seat, round: number, votes: Vote[]): boolean {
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
