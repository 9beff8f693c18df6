// Edits and patches work on text with one character for each byte, so that an index is an offset and bytes that
// cannot be decoded pass through.
import { clip } from '../../domain/text/text';

export const BOM = '\xef\xbb\xbf';
const NEAREST_LINES = 30;

export const asBytes = (text: string): string => Buffer.from(text).toString('latin1');
export const asText = (bytes: string): string => Buffer.from(bytes, 'latin1').toString();
export const withLf = (text: string): string => text.replaceAll('\r\n', '\n');
/** Not `trimEnd`, which takes the byte A0 in the middle of a character for a space. */
export const trimmedEnd = (line: string): string => line.replace(/(?<![ \t\r])[ \t\r]+$/, '');
export const trimmed = (line: string): string => trimmedEnd(line.replace(/^[ \t]+/, ''));

/** Each place where `wanted` starts in `lines`, overlapping ones too. Linear (Knuth-Morris-Pratt), however alike they are. */
export function findLines(lines: string[], wanted: string[]): number[] {
  const fallback = [0];
  const advance = (matched: number, line: string): number => {
    while (matched > 0 && wanted[matched] !== line) matched = fallback[matched - 1]!;
    return wanted[matched] === line ? matched + 1 : 0;
  };
  for (const line of wanted.slice(1)) fallback.push(advance(fallback.at(-1)!, line));
  const starts: number[] = [];
  let matched = 0;
  for (const [at, line] of lines.entries()) {
    matched = advance(matched, line);
    if (matched === wanted.length) starts.push(at - matched + 1);
  }
  return starts;
}

/** The stretch of lines that shares the most three-character pieces with the text that was looked for. */
export function nearest(source: string, oldText: string): string {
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
