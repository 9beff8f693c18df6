import { printable } from '../../wording';
import type { Colours, Look } from '../output';
import { hang } from './layout';

const QUOTE = /^> ?/;
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;
const HEADING = /^(#{1,6})\s+(.*)$/;
const LEAD = /^\s*(?:>\s*|(?:[-*+]|\d{1,9}[.)])\s+)*/;
const SPAN = /\\([!-/:-@[-`{-~])|(`+)(?!`)(.+?)(?<!`)\2(?!`)|\*\*(?=\S)([^*]+)\*\*/g;

/**
 * Markdown for a person to read. It is styled line by line rather than rendered, because whoever approves a plan
 * must see all of it, with what a renderer would hide in comments and links.
 */
export function markdown(text: string, { colours, width }: Look): string[] {
  const lines = printable(text).trimEnd().split('\n');
  if (!colours.isColorSupported) return lines.flatMap((line) => hang(...splitLead(line), width));
  let fence: { marks: string; quoted: boolean } | undefined;
  return lines.flatMap((line) => {
    const quoted = fence ? fence.quoted : QUOTE.test(line);
    const bare = quoted ? line.replace(QUOTE, '') : line;
    const gutter = colours.dim(quoted ? '│   ' : '    ');
    const marks = FENCE.exec(bare)?.[1];
    if (marks && (!fence || (bare.trim() === marks && marks.startsWith(fence.marks)))) {
      fence = fence ? undefined : { marks, quoted };
      const language = bare.trim().slice(marks.length);
      return language ? [gutter + colours.dim(language)] : [];
    }
    if (fence) return [gutter + colours.cyan(bare)];
    const [, level, heading] = HEADING.exec(line) ?? [];
    if (level && heading) {
      const title = colours.bold(spans(heading, colours));
      return hang('', level.length <= 2 ? colours.magenta(title) : title, width);
    }
    const [lead, rest] = splitLead(line);
    const marker = lead.replace(/\t/g, '    ').replace(/[-*+]/g, '•').replace(/>/g, '│');
    const words = spans(rest.replace(/\t/g, ' '), colours);
    return hang(colours.dim(marker), words, width, colours.dim(marker.replace(/[^│]/g, ' ')));
  });
}

function splitLead(line: string): [lead: string, rest: string] {
  const lead = LEAD.exec(line)?.[0] ?? '';
  return [lead, line.slice(lead.length)];
}

function spans(text: string, colours: Colours): string {
  return text.replace(
    SPAN,
    (_span, escaped?: string, _ticks?: string, code?: string, bold?: string) =>
      escaped ?? (code === undefined ? colours.bold(spans(bold ?? '', colours)) : colours.cyan(code)),
  );
}
