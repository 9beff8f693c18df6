import type { Message } from '../../domain/models/conversation';
import { clip } from '../../domain/text/text';
import type { Transcript } from './transcript';

/** Beyond this many tokens, models lose track and providers charge more, however large the window is. */
export const USEFUL_CONTEXT = 200_000;

/** Leaves room for the tool results that the last reply brought, and for the summary itself. */
export const FULL = 0.75;

/** A conversation that fills up in fewer steps than this would spend the run on summaries. */
export const MIN_STEPS_BETWEEN_SUMMARIES = 3;

const DIGEST_MESSAGES = 40;
const DIGEST_LINE_LENGTH = 400;

export const SUMMARY_REQUEST = [
  'Your context is nearly full. Call no tool. Write the notes that you need to carry on in a fresh conversation,',
  'which will start with your original brief: what you have done, what you have learned, the files and running',
  'jobs that matter, and what is left to do.',
].join(' ');

/** The model's own notes where it gave some. A conversation too long to send gets the program's digest of its end. */
export function summaryOf({ messages, summary }: Transcript): string {
  const last = messages.at(-1);
  if (summary === 'given' && last?.role === 'assistant' && last.text.trim()) return last.text;
  return messages.slice(1).slice(-DIGEST_MESSAGES).map(digestLine).join('\n');
}

function digestLine(message: Message): string {
  const calls = message.role === 'assistant' ? message.calls.map((call) => `${call.name} ${call.arguments}`) : [];
  const speaker = { user: 'Program', assistant: 'You', tool: 'Result' }[message.role];
  return `${speaker}: ${clip([message.text, ...calls].join(' ').trim(), DIGEST_LINE_LENGTH, { counted: true })}`;
}
