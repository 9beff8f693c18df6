// A forge acts on text: it notifies whoever is mentioned, and closes an issue that follows a word such as "fixes".
import { issueOf } from './issue';

const REFERENCE = String.raw`(?:(?:[\w.-]+\\?/[\w.\\-]+)?\\?[#!]|GH-|https?:\S+?/(?:issues|pulls?)/)(\d+)`;
const KEYWORD = String.raw`(?<![a-z])(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|reopen(?:s|ed)?)`;
const CLOSING = new RegExp(String.raw`(${KEYWORD}(?:\\?[\s:*_~>]){1,20})([\\[(<]{0,3}(${REFERENCE}))`, 'gi');
/** What a sentence says before "fix #3" when it does not ask for that, or not for all of it. */
const RESERVATION = /(?:\b(?:not|cannot|never|without|no need|partly|partially|dont)|n['’]t)(?: +\w+){0,3}[ *_]+$/i;
const PACKAGE_SCOPE = /^\w+\(@[\w.-]+\/[\w.-]+\)!?:/;
const AT = /(?<![\p{L}\p{N}])(@|&#0*64;|&#x0*40;|&commat;)(?=[\w\\&])/giu;
/** As `domain/text/markdown.ts` writes them: a fenced block, an escape, a code span. */
const VERBATIM = /^[> ]*(`{3,})\w*\n[^]*?^[> ]*\1$|\\.|(`+)(?!`).+?(?<!`)\2(?!`)|([^\\`\n]+)/gm;

/** The issues that a task asks to close: the one that it was made from, or those that it says to fix. */
export function issuesToClose(task: string): string[] {
  const issue = issueOf(task);
  if (issue) return [issue];
  const asked = [...task.matchAll(CLOSING)].filter(
    ({ 1: keyword, index }) =>
      !/^reopen/i.test(keyword!) && !RESERVATION.test(task.slice(Math.max(0, index - 80), index)),
  );
  return [...new Set(asked.map((match) => match[3]!))];
}

/** "Fixes #7" becomes "Fixes issue #7", which reads the same and closes nothing. Code is no shelter in a commit message. */
export function closingNothing(text: string, but: string[] = []): string {
  return text.replace(CLOSING, (all, keyword: string, rest: string, reference: string) =>
    but.includes(reference) ? all : `${keyword}issue ${rest}`,
  );
}

/** For any text. A space of no width follows each `@`. */
export function mentioningNobody(text: string): string {
  return text.replace(AT, '$1\u200b');
}

/** A package as the scope, as in `fix(@acme/cart):`, stays as it is, since a repository's hook may allow only those. */
export function harmlessCommitMessage(message: string, task: string): string {
  const [scope = ''] = PACKAGE_SCOPE.exec(message) ?? [];
  return scope + closingNothing(mentioningNobody(message.slice(scope.length)), issuesToClose(task));
}

/** For Markdown that Septet wrote. Its code stays as it is, to be copied: forges find no mention there. */
export function harmless(markdown: string): string {
  const quiet = markdown.replace(VERBATIM, (all, _fence, _ticks, prose?: string) =>
    prose ? mentioningNobody(`${prose}\\`).slice(0, -1) : all,
  );
  return closingNothing(quiet);
}
