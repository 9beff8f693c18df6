// Septet's regions of a body stand between hidden marks, so that an update leaves alone what people wrote or ticked.
import { closingNothing, mentioningNobody } from '../forge/harmless';
import { printable } from '../text/text';
import type { Regions } from './body';

/** GitHub takes 65,536 characters. */
const MAX_BODY_LENGTH = 60_000;
const MAX_TEMPLATE_LENGTH = 20_000;
const REGION = /<!-- septet:(change|closes|tests|rest) (\w+) -->\n([^]*?)<!-- \/septet -->/g;
const HEADING = /^(?:#{1,6}\s+(.+)|\*\*([^*]+)\*\*:?\s*|(.+)\n(?:={3,}|-{3,})\s*)$/;
/** In the order in which they choose their headings. */
const ASKS_FOR = {
  tests: /\btest(s|ed|ing)?\b|verif|validat/i,
  closes: /\bissues?\b|ticket/i,
  change: /summary|descri|overview|\bwhat\b|purpose|^(proposed )?changes?\b/i,
};
const ASKS_FOR_OTHER = /checklist|type of|kind of|breaking|screenshot|release note/i;

/** Where GitHub, Gitea and Forgejo look for the one template that applies by default. */
export const TEMPLATE_PATH = /^(\.github\/|\.gitea\/|\.forgejo\/|docs\/)?pull_request_template(\.md|\.txt)?$/i;

/** A body whose regions are still empty. The template's questions and boxes stay, for a person to answer. */
export function blankBody(template = ''): string {
  const text = printable(template.length > MAX_TEMPLATE_LENGTH ? '' : template)
    .replace(/^\ufeff?(---\n[^]*?\n---\n)?/, '')
    .replace(/<!--[^]*?(-->|$)/g, '');
  // Split into lines, but for a fenced block, and a heading with its underline.
  const lines = closingNothing(mentioningNobody(text)).match(/^ {0,3}(```|~~~)[^]*?^ {0,3}\1.*|.+\n[=-]{3,} *$|^.*/gm)!;
  const left = new Set(Object.keys(ASKS_FOR) as (keyof typeof ASKS_FOR)[]);
  const filled = lines.map((line) => {
    const title = HEADING.exec(line)?.slice(1).find(Boolean) ?? '';
    const name = [...left].find((each) => ASKS_FOR[each].test(title) && !ASKS_FOR_OTHER.test(title));
    return name && left.delete(name) ? `${line}\n\n${region(name, '')}\n` : line;
  });
  const opening = (['change', 'closes'] as const).filter((name) => left.has(name)).map((name) => region(name, ''));
  const tests = left.has('tests') ? ['## Testing', region('tests', '')] : [];
  return [...opening, filled.join('\n'), ...tests, region('rest', '')]
    .join('\n\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}

/** Writes each region anew, unless somebody has edited it. `write` is told how much room they have together. */
export function updatedBody(body: string, write: (room: number) => Regions): string {
  const text = body.replace(/\r\n/g, '\n');
  const isUntouched = (sum: string, content: string): boolean => sum === checksum(content);
  const rewritten = (contentOf: (name: keyof Regions) => string): string => {
    const done = new Set<string>();
    return text.replace(REGION, (all, name: keyof Regions, sum: string, content: string) =>
      isUntouched(sum, content) && !done.has(name) && done.add(name) ? region(name, contentOf(name)) : all,
    );
  };
  const regions = write(Math.max(0, MAX_BODY_LENGTH - rewritten(() => '').length));
  const updated = rewritten((name) => regions[name].replaceAll('<!-- /septet', '<!--  /septet'));
  return updated === text || updated.length > MAX_BODY_LENGTH + 5000 ? body : updated;
}

function region(name: keyof Regions, content: string): string {
  return `<!-- septet:${name} ${checksum(content)} -->\n${content && `\n${content}\n\n`}<!-- /septet -->`;
}

/** FNV-1a, blind to the spaces and line ends that a forge's editor changes. */
export function checksum(content: string): string {
  let sum = 0x811c9dc5;
  for (const character of content.replace(/\s/g, '')) sum = Math.imul(sum ^ character.codePointAt(0)!, 0x01000193);
  return (sum >>> 0).toString(36);
}
