import type { ToolCall } from '../../domain/models/conversation';
import { PARSER_ADVICE, wroteCallAsText } from '../../domain/models/text-calls';
import type { Outcome } from '../../domain/run/assignment';
import { findTool } from '../../lib/tools/calls';
import type { SeatTool } from './calls';
import type { Transcript } from './transcript';

const MAX_EMPTY_REPLIES = 3;
const MAX_SAME_FAILURES = 4;
const MAX_REFUSED_FORMS = 5;

/** The limit that the seat has reached in this turn, if any. Its reason enters Temporal's history, so it quotes nothing. */
export function limitReached({ step, turn, replies }: Transcript, tools: SeatTool[]): Outcome | undefined {
  const stuck = (reason: string): Outcome => ({ kind: 'limit', limit: 'stuck', reason });
  const toolOf = (call: ToolCall): SeatTool | undefined => findTool(tools, call.name);

  const lastFew = replies.slice(-MAX_EMPTY_REPLIES);
  if (lastFew.length === MAX_EMPTY_REPLIES && lastFew.every(({ calls }) => calls.length === 0)) {
    const which = `Its last ${MAX_EMPTY_REPLIES} replies`;
    if (lastFew.every(({ cut }) => cut)) return stuck(`${which} were cut off at the output limit.`);
    if (lastFew.every(({ message }) => !message.text.trim())) return stuck(`${which} were empty.`);
    const asText = lastFew.some(({ message }) => wroteCallAsText(message, tools));
    return stuck(asText ? `Its tool calls arrive as text. ${PARSER_ADVICE}` : `${which} called no tool.`);
  }

  const failed = replies.at(-1)?.failed ?? [];
  const recent = replies.slice(-MAX_SAME_FAILURES);
  // A reply that also changed something, such as an edit before the same test run, is no repeat.
  const onlyRepeats = ({ name, arguments: args }: ToolCall): boolean =>
    recent.every(
      (reply) =>
        reply.failed.some((call) => call.name === name && call.arguments === args) &&
        reply.calls.every((call) => reply.failed.includes(call) || toolOf(call)?.readOnly),
    );
  const looping =
    recent.length === MAX_SAME_FAILURES && failed.find((call) => !toolOf(call)?.waits && onlyRepeats(call));
  if (looping) {
    return stuck(
      `It made the same failing call to ${toolOf(looping)?.name ?? 'an unknown tool'} ${MAX_SAME_FAILURES} times running.`,
    );
  }

  const isForm = (call: ToolCall): boolean => toolOf(call)?.ends === true;
  if (failed.some(isForm) && replies.filter((reply) => reply.failed.some(isForm)).length >= MAX_REFUSED_FORMS) {
    return stuck(`The program has refused its form ${MAX_REFUSED_FORMS} times.`);
  }
  if (turn && step >= turn.lastStep) return { kind: 'limit', limit: 'steps', reason: `It has taken ${step} steps.` };
  return undefined;
}
