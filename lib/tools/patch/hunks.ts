import { ToolError } from '../../../domain/errors';
import { clip } from '../../../domain/text/text';
import { requireEncodable } from '../edit';
import { reindenter, styleOf, withTabsOf } from '../indentation';
import { asBytes, asText, BOM, findLines, nearest, trimmed, trimmedEnd } from '../lines';
import type { Hunk } from './parse';

/** Models write plain dashes, quotes and spaces for typographic ones. */
const inPlainType = (line: string): string =>
  asText(line)
    .replace(/[\u2010-\u2015\u2212]/g, '-')
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/\p{Zs}/gu, ' ')
    .trim();
/** Ways to compare lines, the strictest first. */
const VIEWS = [(line: string): string => line, trimmedEnd, trimmed, inPlainType];

interface Placed {
  hunk: Hunk;
  wanted: string[];
  start: number;
  /** The next place that it would fit as well, where nothing says which is meant. */
  rival?: number;
}

/** Only the lines with + or - change. Every other byte stays, the lack of a final line break too. */
export function applyHunks(file: Buffer, hunks: Hunk[]): Buffer {
  requireEncodable(file, hunks.flatMap(({ lines }) => lines.map(({ text }) => text)).join(''));
  const whole = file.toString('latin1');
  const bom = whole.startsWith(BOM) ? BOM : '';
  const ended = whole.slice(bom.length).match(/[^\n]*\n|[^\n]+/g) ?? [];
  const lines = ended.map((line) => line.replace(/\r?\n$/, ''));
  const style = styleOf(lines);

  const removed = new Set<number>();
  const added = new Map<number, string[]>();
  for (const { hunk, wanted, start } of placeHunks(lines, hunks)) {
    const found = lines.slice(start, start + wanted.length);
    if (found.some((_line, at) => removed.has(start + at)))
      throw new ToolError(`Two hunks overlap at line ${start + 1}.`);
    const written = hunk.lines.flatMap(({ mark, text }) => (mark === '+' ? asBytes(text) : []));
    const fitted = found.every((line, at) => trimmedEnd(line) === trimmedEnd(wanted[at]!))
      ? withTabsOf(style, lines[found.length > 0 ? start : start - 1] ?? '', wanted, written)
      : written.map(reindenter(wanted, found, written, style));
    let [at, next] = [start, 0];
    for (const { mark } of hunk.lines) {
      if (mark === '-') removed.add(at);
      if (mark !== '+') at++;
      else (added.get(at) ?? added.set(at, []).get(at)!).push(fitted[next++]!);
    }
  }

  const endingOf = (at: number): string | undefined => ended[at]?.slice(lines[at]!.length) || undefined;
  let text = '';
  for (let at = 0; at <= lines.length; at++) {
    const ending = endingOf(at - 1) ?? endingOf(at) ?? endingOf(at - 2) ?? '\n';
    for (const line of added.get(at) ?? []) text += line + ending;
    if (at < lines.length && !removed.has(at)) text += lines[at] + (endingOf(at) ?? ending);
  }
  const lacksBreak = lines.length > 0 && !endingOf(lines.length - 1);
  return Buffer.from(bom + (lacksBreak ? text.replace(/\r?\n$/, '') : text), 'latin1');
}

/** Each hunk goes at the first place after the one before. One that could as well go elsewhere is refused. */
function placeHunks(lines: string[], hunks: Hunk[]): Placed[] {
  const views: string[][] = [];
  const seenAs = (view: number): string[] => (views[view] ??= lines.map(VIEWS[view]!));
  let cursor = 0;
  const placed = hunks.map((hunk) => {
    const one = placeHunk(seenAs, hunk, cursor);
    cursor = one.start + one.wanted.length;
    return one;
  });
  for (const [at, { start, rival, wanted }] of placed.entries()) {
    const next = placed[at + 1]?.start ?? Infinity;
    if (rival !== undefined && (next < start || rival + wanted.length <= next)) throw ambiguous([start, rival]);
  }
  return placed;
}

function placeHunk(seenAs: (view: number) => string[], hunk: Hunk, cursor: number): Placed {
  const lines = seenAs(0);
  const old = hunk.lines.filter(({ mark }) => mark !== '+').map(({ text }) => text);
  const wanted = old.map(asBytes);
  const anchor = findAnchor(lines, hunk.anchors, cursor);
  if (wanted.length === 0) {
    const start = hunk.atEnd ? lines.length : anchor === undefined ? (hunk.at ?? lines.length) : anchor + 1;
    return { hunk, wanted, start: Math.max(0, Math.min(start, lines.length)) };
  }
  for (const [view, see] of VIEWS.entries()) {
    const starts = findLines(seenAs(view), wanted.map(see)).filter((start) => start >= (anchor ?? 0));
    if (starts.length === 0) continue;
    const named = hunk.atEnd ? lines.length - wanted.length : hunk.at;
    if (named !== undefined && starts.includes(named)) return { hunk, wanted, start: named };
    if (anchor !== undefined && anchor >= cursor) return { hunk, wanted, start: starts[0]! };
    const [start, rival] = anchor === undefined ? starts.filter((each) => each >= cursor) : [];
    if (start !== undefined) return { hunk, wanted, start, rival };
    // It is out of order, so only its text can say where it goes.
    if (starts.length > 1) throw ambiguous(starts);
    return { hunk, wanted, start: starts[0]! };
  }
  // A last empty line may stand for the file's final line break.
  const last = hunk.lines.at(-1)!;
  if (last.mark === ' ' && last.text === '' && old.at(-2)) {
    return placeHunk(seenAs, { ...hunk, lines: hunk.lines.slice(0, -1) }, cursor);
  }
  const where = anchor === undefined ? '' : ` after line ${anchor + 1}`;
  const sought = clip(old.join('\n'), 500);
  throw new ToolError(
    `These lines were not found${where}:\n${sought}\n${nearest(asText(lines.join('\n')), old.join('\n'))}`,
  );
}

/** The line that the last anchor names, each looked for after the one before. The first may be above the cursor. */
function findAnchor(lines: string[], anchors: string[], cursor: number): number | undefined {
  let found: number | undefined;
  for (const anchor of anchors) {
    const text = asBytes(anchor);
    const from = found === undefined ? cursor : found + 1;
    const tests = [(line: string): boolean => trimmed(line) === text, (line: string): boolean => line.includes(text)];
    const places = tests.flatMap((test) => [
      lines.findIndex((line, at) => at >= from && test(line)),
      found === undefined ? lines.findLastIndex((line, at) => at < from && test(line)) : -1,
    ]);
    found = places.find((at) => at >= 0);
    if (found === undefined)
      throw new ToolError(`No line is "${clip(anchor, 200)}". After @@, copy a line from above the change.`);
  }
  return found;
}

function ambiguous(starts: number[]): ToolError {
  const lines = starts.slice(0, 10).map((start) => start + 1);
  return new ToolError(
    `A hunk fits at lines ${lines.join(', ')}. Give more lines around it, or name its function after @@.`,
  );
}
