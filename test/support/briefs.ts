// What a scripted model reads from a brief. It goes by ids and by the brief's structure, so that any heading or sentence
// can be reworded: a `## ` line begins a section, `### ID` an entry that is shown in full, and `- ID` one that is listed.
import type { Duty } from '../../domain/run/assignment';

const withoutBlocks = (text: string): string => text.replace(/^(`{3,}).*\n[^]*?^\1$/gm, '');
const sectionsOf = (brief: string): string[] => withoutBlocks(brief).split(/^## /m);

/** The ids of the entries that are shown in full, of the kind that `pattern` begins with. */
function entries(text: string, pattern: RegExp): string[] {
  const heads = withoutBlocks(text).matchAll(new RegExp(`^### (?=${pattern.source})(\\w+)`, 'gm'));
  return [...new Set([...heads].map(([, id]) => id))];
}

/** The plan may list criteria too, but those of the duty come last. */
function criteria(brief: string): string[] {
  const lists = sectionsOf(brief).map((section) => section.match(/(?<=^- )[A-Z]+-\d+\b/gm));
  return lists.findLast(Boolean) ?? [];
}

/** The findings, notes, decisions or criteria that the duty's form must have an entry for. */
export function due({ brief, duty }: { brief: string; duty: Duty }): string[] {
  if (duty === 'validate' || duty === 'wrong-version') return criteria(brief);
  const finding = /F\d+\b/;
  const kinds: Partial<Record<Duty, RegExp>> = {
    opinion: /D\d+\b/,
    code: /[FN]\d+\b/,
    break: finding,
    doubt: finding,
    'fix-plan': finding,
    curate: /N\d+ \(answered\)/,
  };
  return kinds[duty] ? entries(brief, kinds[duty]) : [];
}

/** The person's messages that this text shows, unless it shows them as answered. */
export const unansweredIn = (text: string): string[] => entries(text, /M\d+\b(?! \(answered\))/);

/** Whether the brief has an entry for any finding, in full or listed. */
export const showsFindings = (brief: string): boolean => /^(###|-) F\d+\b/m.test(withoutBlocks(brief));

/** An agent's own section has its name in quotes in the heading. */
export function agentIn(brief: string): string | undefined {
  return withoutBlocks(brief)
    .match(/(?<=^## .*")[\w-]+(?=")/gm)
    ?.at(-1);
}

/** The N of the brief's "N of M" stages, or 1. */
export const stageIn = (brief: string): number => Number(/stage (\d+) of \d+/i.exec(withoutBlocks(brief))?.[1] ?? 1);
