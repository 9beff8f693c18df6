import { isAscii, isUtf8 } from 'node:buffer';
import { ToolError } from '../../domain/errors';
import { clip } from '../../domain/text/text';

const BOM = '\xef\xbb\xbf';
const NEAREST_LINES = 30;
/** Python's and Ruby's comment, XML's declaration, HTML's tag and CSS's rule. */
const DECLARATION = /(?:^(?:#.*\n)?#.*coding[:=]|^<\?xml[^>]*encoding=|<meta[^>]*charset=|^@charset) *["']?([\w-]+)/i;

/** Text with one character for each byte, so that an index is an offset and undecodable bytes pass through. */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
const asText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
const withLf = (text: string): string => text.replaceAll('\r\n', '\n');
/** Not `trim`, which takes the byte A0 in the middle of a character for a space. */
const trimmed = (line: string): string => line.replace(/^[ \t]+/, '').replace(/(?<![ \t\r])[ \t\r]+$/, '');
const indentOf = (line: string): string => /^[ \t]*/.exec(line)![0];

interface Match {
  start: number;
  end: number;
  replacement: string;
}

/** Replaces the one place where `oldText` is, and keeps every byte outside it. */
export function applyEdit(
  file: Buffer,
  oldText: string,
  newText: string,
): { bytes: Buffer; line: number; exact: boolean } {
  const [wanted, replacement] = [oldText, newText].map((text) => withLf(asBytes(text))) as [string, string];
  if (wanted === replacement) throw new ToolError('old_text and new_text are the same, so nothing would change.');
  if (/\P{ASCII}/u.test(oldText + newText) && (!isUtf8(file) || declaresOtherEncoding(file))) {
    throw new ToolError(
      'This file is not UTF-8, so only ASCII text can be matched or added. Edit around the other characters, or convert it with iconv.',
    );
  }
  const whole = file.toString('latin1');
  const bom = whole.startsWith(BOM) && !wanted.startsWith(BOM) ? BOM : '';
  const source = whole.slice(bom.length);

  const exact = exactMatches(source, wanted, replacement);
  const [match, ...others] = exact.length > 0 ? exact : looseMatches(source, wanted, replacement);
  if (!match) throw new ToolError(`old_text was not found. ${nearest(asText(source), oldText)}`);
  const lineOf = ({ start }: Match): number => source.slice(0, start).split('\n').length;
  if (others.length > 0) {
    const lines = [match, ...others.slice(0, 9)].map(lineOf).join(', ');
    throw new ToolError(`old_text matches more than once, at lines ${lines}. Add surrounding lines to make it unique.`);
  }
  const inserted = match.replacement.replaceAll('\n', lineEnding(source, match.start));
  const edited = bom + source.slice(0, match.start) + inserted + source.slice(match.end);
  return { bytes: Buffer.from(edited, 'latin1'), line: lineOf(match), exact: exact.length > 0 };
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

/** Exact but for line endings. Overlapping matches count too, and ten are enough to report. */
function exactMatches(source: string, wanted: string, replacement: string): Match[] {
  const plain = withLf(source);
  const matches: Match[] = [];
  for (let at = plain.indexOf(wanted); at >= 0 && matches.length < 10; at = plain.indexOf(wanted, at + 1)) {
    matches.push({ start: offsetIn(source, at), end: offsetIn(source, at + wanted.length), replacement });
  }
  return matches;
}

/** Where an offset of `withLf(source)` is in `source`: never between a CR and its LF. */
function offsetIn(source: string, plainOffset: number): number {
  let offset = plainOffset;
  for (let at = source.indexOf('\r\n'); at >= 0 && at < offset; at = source.indexOf('\r\n', at + 2)) offset++;
  return offset;
}

/** Whole lines that differ only in the spaces around them. */
function looseMatches(source: string, wanted: string, replacement: string): Match[] {
  const lines = source.split('\n');
  const bare = lines.map(trimmed);
  const wantedLines = wanted.replace(/\n$/, '').split('\n');
  const wantedBare = wantedLines.map(trimmed);
  if (wantedBare.every((line) => line === '')) return [];
  const matches: Match[] = [];
  for (let first = 0, start = 0; first < lines.length && matches.length < 10; start += lines[first++]!.length + 1) {
    if (!wantedBare.every((line, index) => bare[first + index] === line)) continue;
    const found = lines.slice(first, first + wantedLines.length);
    const text = found.join('\n');
    const length = wanted.endsWith('\n') ? text.length + 1 : text.replace(/\r$/, '').length;
    matches.push({ start, end: start + length, replacement: reindent(replacement, wantedLines, found) });
  }
  return matches;
}

/** Gives each new line the indentation that the file has where the model wrote the same, or the nearest shorter one. */
function reindent(replacement: string, wanted: string[], found: string[]): string {
  const pairs = wanted
    .flatMap((line, index) => (trimmed(line) ? [{ written: indentOf(line), real: indentOf(found[index]!) }] : []))
    .sort((a, b) => b.written.length - a.written.length);
  return replacement
    .split('\n')
    .map((line) => {
      if (trimmed(line) === '') return line;
      const same = wanted.indexOf(line);
      if (same >= 0 && same === wanted.lastIndexOf(line)) return found[same]!.replace(/\r$/, '');
      const pair = pairs.find(({ written }) => line.startsWith(written));
      if (pairs.some(({ written, real }) => written === pair?.written && real !== pair.real)) {
        throw new ToolError(
          'old_text matches only if its indentation is ignored. Read the lines again and copy them exactly.',
        );
      }
      return pair ? pair.real + line.slice(pair.written.length) : line;
    })
    .join('\n');
}

/** The stretch of lines that shares the most three-character pieces with the text that was looked for. */
function nearest(source: string, oldText: string): string {
  const wantedLines = oldText.trim().split('\n').slice(0, NEAREST_LINES);
  const wanted = new Set(wantedLines.flatMap(piecesOf));
  const lines = source.split(/\r?\n/);
  const scores = lines.map((line) => piecesOf(line).reduce((sum, piece) => sum + (wanted.has(piece) ? 1 : -0.25), 0));
  let best = { first: -1, score: 0 };
  for (let first = 0; first < lines.length; first++) {
    const score = scores.slice(first, first + wantedLines.length).reduce((sum, each) => sum + each, 0);
    if (score > best.score) best = { first, score };
  }
  if (best.first < 0) return 'Nothing in the file is like it. Read the file again.';
  const shown = lines.slice(best.first, best.first + wantedLines.length);
  return `The nearest text is:\n${shown.map((line, index) => `${best.first + index + 1}\t${clip(line, 400, { counted: true })}`).join('\n')}`;
}

function piecesOf(line: string): string[] {
  const text = line.trim().slice(0, 300);
  return Array.from({ length: text.length - 2 }, (_, at) => text.slice(at, at + 3));
}
