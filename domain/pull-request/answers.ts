// Each answer begins with a hidden mark that names what it answers. So the forge itself says what has been posted.
import { harmless } from '../forge/harmless';
import type { Comment, Thread } from '../forge/types';
import type { Message, MessageOutcome } from '../questions/questions';
import { paragraphs } from '../text/markdown';
import { clip, joined } from '../text/text';
import { shortCommit } from '../text/wording';

/** Only at the very start, since a reply that quotes an answer holds its mark too. */
const MARK = /^<!-- septet:answers ([\w ]+) -->/;
/** Escapes can double it, and GitHub takes 65,536 characters. */
const MAX_TEXT_LENGTH = 20_000;

export interface ThreadAnswer {
  outcome: MessageOutcome;
  text: string;
}

export function coveredBy({ body }: Comment): string[] | undefined {
  return MARK.exec(body)?.[1]?.split(' ');
}

/** Anybody can write a mark, so only those of trusted authors count. */
export function answeredIn(threads: Thread[], isTrusted: (author: string) => boolean): Set<string> {
  const comments = threads.flatMap((thread) => thread.comments);
  return new Set(comments.flatMap((one) => (isTrusted(one.author) && coveredBy(one)) || []));
}

/** `answer` is that of a follow-up whose work was pushed. Code's word alone does not make a change. */
export function threadAnswer(answer: Message['answer']): ThreadAnswer {
  if (!answer) return { outcome: 'needs-person', text: 'The work on this was stopped, and nothing was pushed.' };
  const { text, commit, outcome = commit ? 'changed' : 'unchanged' } = answer;
  if (outcome !== 'changed' || commit) return { outcome, text };
  return { outcome: 'needs-person', text: `The model reported this change, but made none:\n\n${text}` };
}

/** `to` says what is answered, where the answer does not stand in its thread. */
export function answerBody(
  { outcome, text }: ThreadAnswer,
  { covers, commit = '', to }: { covers: string[]; commit?: string; to?: string },
): string {
  const verdict = {
    changed: `**Changed** in ${shortCommit(commit)}.`,
    unchanged: '**Not changed.**',
    'needs-person': '**Needs a person.**',
  }[outcome];
  const parts = [to && `In answer to ${to}:`, verdict, paragraphs(clip(text, MAX_TEXT_LENGTH))];
  const signed = joined([...parts, '<sub>Written by a model, with Septet.</sub>']);
  return `<!-- septet:answers ${covers.join(' ')} -->\n\n${harmless(signed)}`;
}
