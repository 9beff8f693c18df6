import { isAscii, isUtf8 } from 'node:buffer';
import { ToolError } from '../../domain/errors';
import { reindenter, styleOf, withTabsOf, type Style } from './indentation';
import { asBytes, asText, BOM, findLines, nearest, trimmed, withLf } from './lines';

const MAX_NAMED_LINES = 10;
/** Python's and Ruby's comment, XML's declaration, HTML's tag and CSS's rule. */
const DECLARATION = /(?:^(?:#.*\n)?#.*coding[:=]|^<\?xml[^>]*encoding=|<meta[^>]*charset=|^@charset) *["']?([\w-]+)/i;

export interface Edit {
  old_text: string;
  new_text: string;
  replace_all?: boolean;
  expected_replacements?: number;
}

export interface Edited {
  bytes: Buffer;
  /** Where the first few replacements are. */
  lines: number[];
  count: number;
  /** Whether the new text's indentation was fitted to the file. */
  fitted: boolean;
}

interface Match {
  start: number;
  end: number;
  line: number;
  replacement(): string;
}

/** Replaces the one place where the old text is, or every one, and keeps every byte outside them. */
export function applyEdit(file: Buffer, edit: Edit): Edited {
  const [wanted, replacement] = [edit.old_text, edit.new_text].map((text) => withLf(asBytes(text))) as [string, string];
  if (wanted === replacement) throw new ToolError('old_text and new_text are the same, so nothing would change.');
  requireEncodable(file, edit.old_text + edit.new_text);
  const whole = file.toString('latin1');
  const bom = whole.startsWith(BOM) && !wanted.startsWith(BOM) ? BOM : '';
  const source = whole.slice(bom.length);

  const { expected_replacements: expected, replace_all: all } = edit;
  const several = all || (expected ?? 1) > 1;
  const exact = exactMatches(source, wanted, replacement, several);
  const matches = exact.length > 0 ? exact : looseMatches(source, wanted, replacement, several);
  if (matches.length === 0) throw new ToolError(`old_text was not found. ${nearest(asText(source), edit.old_text)}`);
  const lines = matches.slice(0, MAX_NAMED_LINES).map(({ line }) => line + 1);
  if (!several && matches.length > 1) {
    throw new ToolError(
      `old_text matches more than once, at lines ${lines.join(', ')}. Add surrounding lines to make it unique, or set replace_all.`,
    );
  }
  if (expected && matches.length !== expected) {
    throw new ToolError(
      `${expected} places were expected, and old_text matches ${matches.length}: see lines ${lines.join(', ')}.`,
    );
  }

  let [edited, at, fitted, ending] = [bom, 0, false, { line: -1, text: '' }];
  for (const match of matches) {
    const text = match.replacement();
    if (ending.line !== match.line) ending = { line: match.line, text: lineEnding(source, match.start) };
    edited += source.slice(at, match.start) + text.replaceAll('\n', ending.text);
    at = match.end;
    fitted ||= text !== replacement;
  }
  return { bytes: Buffer.from(edited + source.slice(at), 'latin1'), lines, count: matches.length, fitted };
}

/** New content for a file that exists, with the BOM and line endings that it had. Content that has a CR is left as is. */
export function inStyleOf(old: Buffer, content: string): Buffer {
  if (!isUtf8(old) || old.includes(0) || (/\P{ASCII}/u.test(content) && declaresOtherEncoding(old))) {
    throw new ToolError(
      'This file is not UTF-8, and replacing it would change its encoding. Use edit_file, or a command such as iconv.',
    );
  }
  const source = old.toString();
  const bom = source.startsWith('\ufeff') && !content.startsWith('\ufeff') ? '\ufeff' : '';
  return Buffer.from(bom + (content.includes('\r') ? content : withEndingsOf(source.slice(bom.length), content)));
}

/** Where a file mixes them, a line that stays keeps its ending, and a new one gets that of the line before. */
function withEndingsOf(source: string, content: string): string {
  let ending = lineEnding(source, 0);
  if (!source.includes('\r\n') || !/(?<!\r)\n/.test(source)) return content.replaceAll('\n', ending);
  const endings = new Map<string, string[]>();
  for (const line of source.split('\n').slice(0, -1).reverse()) {
    const text = line.replace(/\r$/, '');
    if (!endings.has(text)) endings.set(text, []);
    endings.get(text)!.push(text === line ? '\n' : '\r\n');
  }
  const lines = content.split('\n');
  const last = lines.pop();
  return lines.map((line) => line + (ending = endings.get(line)?.pop() ?? ending)).join('') + last;
}

/** Refuses to match or add other characters than ASCII in a file that is not UTF-8. */
export function requireEncodable(file: Buffer, text: string): void {
  if (/\P{ASCII}/u.test(text) && (!isUtf8(file) || declaresOtherEncoding(file))) {
    throw new ToolError(
      'This file is not UTF-8, so only ASCII text can be matched or added. Edit around the other characters, or convert it with iconv.',
    );
  }
}

/** A file that holds only ASCII so far may still say what its other characters will be read as. */
function declaresOtherEncoding(file: Buffer): boolean {
  const declared = DECLARATION.exec(file.toString('latin1', 0, 1024))?.[1];
  return declared !== undefined && !/^utf-?8/i.test(declared) && isAscii(file);
}

/** That of the line at `offset`, or of the line before when it has none. */
function lineEnding(source: string, offset: number): string {
  const next = source.indexOf('\n', offset);
  return source[(next < 0 ? source.lastIndexOf('\n') : next) - 1] === '\r' ? '\r\n' : '\n';
}

/** Exact but for line endings. Where only one is wanted, those that overlap count too, and a few are enough to report. */
function exactMatches(source: string, wanted: string, replacement: string, several: boolean): Match[] {
  const plain = withLf(source);
  const lines = plain.split('\n');
  let [line, lineStart, returns] = [0, 0, 0];
  /** Where an offset of `plain` is in `source`: never between a CR and its LF. Offsets must not fall. */
  const locate = (offset: number): number => {
    while (lineStart + lines[line]!.length < offset) {
      lineStart += lines[line++]!.length + 1;
      if (source[lineStart - 1 + returns] !== '\n') returns++;
    }
    return offset + returns;
  };
  const matches: Match[] = [];
  const [style, wantedLines, [opening = '', ...rest]] = [styleOf(lines), wanted.split('\n'), replacement.split('\n')];
  const fit = (beside: string, atItsStart: boolean): string =>
    (atItsStart
      ? withTabsOf(style, beside, wantedLines, [opening, ...rest])
      : [opening, ...withTabsOf(style, beside, wantedLines, rest)]
    ).join('\n');
  for (let at = plain.indexOf(wanted); at >= 0; at = plain.indexOf(wanted, at + (several ? wanted.length : 1))) {
    if (!several && matches.length === MAX_NAMED_LINES) break;
    const [start, first, atItsStart] = [locate(at), line, at === lineStart];
    const end = start + lengthAt(source, start, wanted);
    matches.push({ start, end, line: first, replacement: () => fit(lines[first]!, atItsStart) });
  }
  return matches;
}

/** The length of `wanted` where it stands in `source`, with the CRs that it has there. */
function lengthAt(source: string, start: number, wanted: string): number {
  let length = wanted.length;
  for (let at = wanted.indexOf('\n'); at >= 0; at = wanted.indexOf('\n', at + 1)) {
    if (source[start + at + length - wanted.length] === '\r') length++;
  }
  return length;
}

/** Whole lines that differ only in the spaces around them. */
function looseMatches(source: string, wanted: string, replacement: string, several: boolean): Match[] {
  const lines = source.split('\n');
  const wantedLines = wanted.replace(/\n$/, '').split('\n');
  const bare = wantedLines.map(trimmed);
  if (bare.every((line) => line === '')) return [];
  const style = styleOf(lines);
  let offset = 0;
  const starts = lines.map(({ length }) => (offset += length + 1) - length - 1);
  const matches: Match[] = [];
  for (const line of findLines(lines.map(trimmed), bare)) {
    if (several && line < (matches.at(-1)?.line ?? -Infinity) + bare.length) continue;
    const last = line + bare.length - 1;
    const end =
      starts[last]! + (wanted.endsWith('\n') ? lines[last]!.length + 1 : lines[last]!.replace(/\r$/, '').length);
    const fitted = (): string => reindent(replacement, wantedLines, lines.slice(line, last + 1), style);
    matches.push({ start: starts[line]!, end, line, replacement: fitted });
  }
  return matches;
}

/** A line that stays is kept as the file has it. */
function reindent(replacement: string, wanted: string[], found: string[], file: Style): string {
  const added = replacement.split('\n');
  const fit = reindenter(wanted, found, added, file);
  const kept = new Map<string, string | undefined>();
  for (const [at, line] of wanted.entries()) kept.set(line, kept.has(line) ? undefined : found[at]!.replace(/\r$/, ''));
  return added.map((line) => (trimmed(line) && kept.get(line)) || fit(line)).join('\n');
}
