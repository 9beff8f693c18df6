import { runInNewContext } from 'node:vm';
import { messageOf, ToolError } from '../../../domain/errors';
import { clip } from '../../../domain/text/text';
import type { Excerpt } from '../types';
import type { Log } from './log';

const HEAD_BYTES = 6_000;
const TAIL_BYTES = 14_000;
const PAGE_BYTES = HEAD_BYTES + TAIL_BYTES;
const MATCHES = 60;
const MATCH_CHARACTERS = 300;
const PATTERN_TIMEOUT_MS = 5_000;

type Search = { pattern: string; offset?: number };

interface Shown {
  output: string;
  partial: boolean;
}

/** A part of a log that is small enough for a model to read. */
export function excerpt(log: Log, { offset, tail, pattern }: Excerpt): Shown {
  if (pattern !== undefined) return matches(log, { offset, tail, pattern });
  if (tail !== undefined) return lastLines(log, tail, offset ?? 0);
  if (offset !== undefined) return page(log, offset);
  if (log.bytes <= PAGE_BYTES) return page(log, 0);
  const head = log.read({ from: 0, to: HEAD_BYTES });
  const end = log.read({ from: log.bytes - TAIL_BYTES, to: log.bytes });
  const [first, last] = log.kept;
  const dropped = first && last ? `; ${last.from - first.to} of them are no longer kept` : '';
  const notice = `[${end.from - head.to} bytes left out, from offset ${head.to}${dropped}]`;
  return { output: `${head.text}\n${notice}\n${end.text}`, partial: true };
}

/** Visits the kept lines from `offset` on that match, each with its own offset. */
export function forEachMatch(
  log: Log,
  { pattern, offset = 0 }: Search,
  visit: (line: string, offset: number) => void,
): void {
  const expression = compile(pattern);
  const scan = (): void => {
    for (const range of log.kept.filter(({ to }) => to > offset)) {
      const { from, text } = log.read({ from: Math.max(range.from, offset), to: range.to });
      let at = from;
      for (const [line] of text.matchAll(/[^\n]*\n|[^\n]+/g)) {
        if (expression.test(line.replace('\n', ''))) visit(line, at);
        at += Buffer.byteLength(line);
      }
    }
  };
  try {
    // Only a script's timeout can interrupt an expression that backtracks without end.
    runInNewContext('scan()', { scan }, { timeout: PATTERN_TIMEOUT_MS });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new ToolError('The pattern takes too long to match. Use a simpler one, without nested repetition.');
  }
}

function compile(pattern: string): RegExp {
  const ignoreCase = pattern.startsWith('(?i)');
  try {
    return ignoreCase ? new RegExp(pattern.slice(4), 'i') : new RegExp(pattern);
  } catch (error) {
    throw new ToolError(`${messageOf(error)}. Escape special characters with a backslash.`);
  }
}

function page(log: Log, offset: number): Shown {
  if (offset > log.bytes) throw new ToolError(`The output has only ${log.bytes} bytes. Use a smaller offset.`);
  const from = Math.max(offset, log.kept.find(({ to }) => offset < to)?.from ?? 0);
  const { to, text } = log.read({ from, to: from + PAGE_BYTES });
  const before = from > offset ? `[${from - offset} bytes are no longer kept]\n` : '';
  const after = to < log.bytes ? `\n[more from offset ${to}]` : '';
  return { output: before + text + after, partial: offset > 0 || to < log.bytes };
}

function lastLines(log: Log, count: number, offset: number): Shown {
  const { text } = log.read({ from: Math.max(offset, log.bytes - PAGE_BYTES), to: log.bytes });
  const lines = text.split(/(?<=\n)/);
  const output = lines.slice(-count).join('');
  return { output, partial: Buffer.byteLength(output) < log.bytes };
}

function matches(log: Log, { tail, ...search }: Search & Excerpt): Shown {
  const shown: [string, number][] = [];
  let count = 0;
  forEachMatch(log, search, (...match) => {
    count++;
    if (shown.push(match) <= Math.min(tail ?? MATCHES, MATCHES)) return;
    if (tail === undefined) shown.pop();
    else shown.shift();
  });
  const lines = shown.map(
    ([line, offset]) => `[offset ${offset}] ${clip(line.trimEnd(), MATCH_CHARACTERS, { counted: true })}`,
  );
  if (shown.length < count) lines.push(`[${shown.length} of ${count} matching lines]`);
  return { output: lines.join('\n') || '[no line matches]', partial: true };
}
