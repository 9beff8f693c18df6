import type { DutyAssignment } from '../activities';
import { seatName } from '../domain/models/seats';
import { topicOf, type Trigger, type Outcome, type Turn } from '../domain/run/assignment';
import type { Run } from './steps';

/** A seat at its assignment. Each turn is one activity, and all of them continue one transcript. */
export class AssignedSeat {
  constructor(
    private readonly run: Run,
    private readonly assignment: DutyAssignment,
    private readonly delegate?: (agents: string[], turn: number) => Promise<Trigger>,
  ) {}

  /**
   * Takes turns until the seat submits, from wherever its transcript stops. A seat that has submitted already takes
   * another turn only if it has a `trigger`.
   */
  async submission(trigger?: Trigger): Promise<void> {
    const { run, assignment } = this;
    let { number, outcome, answered } = await run.lastTurn(assignment.id);
    if (outcome?.kind === 'submitted' && !trigger) return;
    do {
      if (outcome) {
        const topic = topicOf(outcome, assignment.id);
        if (topic && !answered) await run.ask(topic);
        trigger = (await this.triggerAfter(outcome, number++)) ?? trigger;
      }
      outcome = await this.take({ number, trigger });
      answered = false;
    } while (outcome.kind !== 'submitted');
  }

  /** A pause is no outcome: the same turn goes on after it, as it does after a crash. */
  private async take(given: Omit<Turn, 'assignment'>): Promise<Outcome> {
    const { run, assignment } = this;
    const turn = { ...given, assignment };
    const summary = `${seatName(assignment.seat)}: ${assignment.id}`;
    for (;;) {
      const end = await run.activity(
        summary,
        (host, call) => host.takeTurn(call, turn),
        `${assignment.id}.t${turn.number}`,
      );
      if (!end) throw new Error(`A turn of ${assignment.id} had no outcome.`);
      if (end !== 'paused') return end;
    }
  }

  private async triggerAfter(outcome: Outcome, turn: number): Promise<Trigger | undefined> {
    switch (outcome.kind) {
      case 'submitted':
        return undefined;
      case 'delegate':
        return this.delegate?.(outcome.agents, turn);
      case 'ask':
        return 'answered';
      case 'limit':
        return outcome.limit === 'money' ? 'mended' : 'go-on';
      case 'parked':
        return 'mended';
      default:
        throw new Error(`A turn of ${this.assignment.id} ended in an unknown way: ${JSON.stringify(outcome)}`);
    }
  }
}
