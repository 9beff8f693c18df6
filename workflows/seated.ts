import { topicOf, type Assignment, type News, type Outcome } from '../domain/assignment';
import { seatName } from '../domain/seats';
import type { Run } from './steps';

/** A seat at its assignment. Each turn is one activity, and all of them continue one transcript. */
export class Seated {
  constructor(
    private readonly run: Run,
    private readonly assignment: Assignment,
    private readonly delegate?: (agents: string[], turn: number) => Promise<News>,
  ) {}

  /**
   * Takes turns until the seat submits, from wherever its transcript stops. A seat that has submitted already takes
   * another turn only if there is `news` for it.
   */
  async submission(news?: News): Promise<void> {
    const { run, assignment } = this;
    let { number, outcome, answered } = await run.lastTurn(assignment.id);
    if (outcome?.kind === 'submitted' && !news) return;
    do {
      if (outcome) {
        const topic = topicOf(outcome, assignment.id);
        if (topic && !answered) await run.ask(topic);
        news = (await this.newsAfter(outcome, number++)) ?? news;
      }
      const turn = { assignment, number, news };
      const summary = `${seatName(assignment.seat)}: ${assignment.id}`;
      outcome = await run.step(summary, (host, step) => host.takeTurn(step, turn), `${assignment.id}.t${number}`);
      answered = false;
      if (!outcome) throw new Error(`A turn of ${assignment.id} had no outcome.`);
    } while (outcome.kind !== 'submitted');
  }

  private async newsAfter(outcome: Outcome, turn: number): Promise<News | undefined> {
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
