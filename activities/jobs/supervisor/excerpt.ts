import { runInNewContext } from 'node:vm';
import { messageOf } from '../../../domain/errors';
import { ToolError } from '../../tools/types';
import type { Excerpt } from '../types';
import type { Log } from './log';

const HEAD_BYTES = 6_000;
const TAIL_BYTES = 14_000;
const PAGE_BYTES = HEAD_BYTES + TAIL_BYTES;
const MATCHES = 60;
const MATCH_CHARACTERS = 300;
const PATTERN_TIMEOUT_MS = 3_000;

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

/** The kept lines from `offset` on that match, each with its own offset. */
export function findLines(log: Log, pattern: string, offset = 0): { offset: number; line: string }[] {
  const expression = compile(pattern);
  const found: { offset: number; line: string }[] = [];
  const scan = (): void => {
    for (const range of log.kept.filter(({ to }) => to > offset)) {
      const { from, text } = log.read({ from: Math.max(range.from, offset), to: range.to });
      let at = from;
      for (const line of text.split('\n')) {
        if (expression.test(line)) found.push({ offset: at, line });
        at += Buffer.byteLength(line) + 1;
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
  return found;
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

function matches(log: Log, { pattern, offset, tail }: Excerpt & { pattern: string }): Shown {
  const found = findLines(log, pattern, offset);
  const shown = tail === undefined ? found.slice(0, MATCHES) : found.slice(-Math.min(tail, MATCHES));
  const lines = shown.map((match) => `[offset ${match.offset}] ${shorten(match.line)}`);
  if (shown.length < found.length) lines.push(`[${shown.length} of ${found.length} matching lines]`);
  return { output: lines.join('\n') || '[no line matches]', partial: true };
}

function shorten(line: string): string {
  if (line.length <= MATCH_CHARACTERS) return line;
  return `${line.slice(0, MATCH_CHARACTERS).replace(/\p{Cs}$/u, '')}…`;
}
