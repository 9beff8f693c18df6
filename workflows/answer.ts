import { AssignedSeat } from './assigned-seat';
import type { Run } from './steps';

/**
 * A seat may answer the task in place of working on it. The Curator checks that answer, and the person settles what
 * stays in doubt. True once it has passed; false if there is none, or its author has taken up the work after all.
 */
export async function answerPasses(run: Run, author: AssignedSeat): Promise<boolean> {
  for (;;) {
    const { answer, messages } = await run.progress();
    if (!answer || answer.passed) return answer !== undefined;
    const id = `answer${answer.number}.curator`;
    if (!answer.checked) await new AssignedSeat(run, { id, seat: 'curator', duty: 'answer-check' }).submission();
    else if (answer.sentBack || messages.unanswered > 0) await author.submission('doubted');
    else if (answer.inDoubt) await run.ask({ kind: 'answer' });
    else await run.passAnswer();
  }
}
