import type { Assignment, News, Outcome } from '../domain/assignment';
import { seatName } from '../domain/seats';
import type { Run } from './steps';

/** A seat at its assignment. Each turn is one activity, and all of them continue one transcript. */
export class Seated {
  private turns = 0;

  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly delegate?: (agents: string[], turn: number) => Promise<News>,
  ) {}

  /** Takes turns until the seat submits, and between them does what it needs: starts others, or asks the person. */
  async submission(news?: News): Promise<Extract<Outcome, { kind: 'submitted' }>> {
    const { run, assignment } = this;
    const { id } = assignment;
    for (;;) {
      const turn = { assignment, number: ++this.turns, news };
      const key = `${id}.t${turn.number}`;
      const outcome = await run.step(key, `${seatName(assignment.seat)}: ${id}`, (host, step) =>
        host.takeTurn(step, turn),
      );
      switch (outcome.kind) {
        case 'submitted':
          return outcome;
        case 'delegate':
          news = await this.delegate?.(outcome.agents, turn.number);
          break;
        case 'ask':
          await run.ask(key, { kind: 'seat', assignment: id });
          news = 'answered';
          break;
        case 'limit':
          await run.ask(key, { ...outcome, assignment: id });
          news = outcome.limit === 'money' ? 'mended' : 'go-on';
          break;
        case 'parked':
          await run.ask(key, outcome);
          news = 'mended';
          break;
      }
    }
  }
}
