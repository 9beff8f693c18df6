import { isDeepStrictEqual } from 'node:util';
import type { Topic } from '../../domain/questions/questions';
import type { RunRecord } from '../../domain/run/record';

/** A question that comes straight back says why its last answer changed nothing. */
export function whyAskedAgain(topic: Topic, body: string, { questions }: RunRecord): string | undefined {
  const last = questions.closed.at(-1);
  const { topic: before, decision, question } = last?.answer ?? {};
  if (before?.kind !== topic.kind) return undefined;
  if (decision === 'excuse') {
    // An excuse that the program cannot use becomes a message for Code.
    const missed = questions.signals.find((one) => one.question === question && one.outcome === 'answered')?.message;
    return (
      missed &&
      'Nothing was excused: each name after "excuse" must be that of a listed test or its file, or a glob for them.'
    );
  }
  if (decision !== 'resume') return undefined;
  if (topic.kind === 'limit' && before.kind === 'limit') {
    if (!topic.raiseTo || !isDeepStrictEqual(topic.raiseTo, before.raiseTo)) return undefined;
    return `Resuming changed nothing: the configuration ${topic.raiseTo.unpriced ? 'still has no price for it' : 'has no higher limit'}.`;
  }
  const failsAlike = topic.kind !== 'paused' && last?.question.body.endsWith(body);
  return failsAlike ? 'It was tried again, and stopped for the same reason.' : undefined;
}
