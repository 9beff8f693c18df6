import pc from 'picocolors';
import { printable, UNPRINTABLE } from '../wording';

export type Colours = ReturnType<typeof pc.createColors>;

/** How to lay text out for one stream. */
export interface Look {
  colours: Colours;
  /** Infinity when no terminal reads it. */
  width: number;
}

const WIDEST = 110;

/** Whether the stream takes colours and cursor movements. Otherwise the output is plain lines. */
export function isRich(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

export function lookOf(stream: NodeJS.WriteStream = process.stdout): Look {
  // The last column stays free, because terminals disagree on where the cursor is once it is filled.
  const width = stream.isTTY ? Math.min(WIDEST, Math.max(1, (stream.columns || 80) - 1)) : Infinity;
  return { colours: pc.createColors(isRich(stream)), width };
}

/** Writes lines as they are, so text from models and repositories must have been made `printable`. */
export function print(lines: string[], stream: NodeJS.WriteStream = process.stdout): void {
  if (lines.length > 0) stream.write(`${lines.join('\n')}\n`);
}

/** One value on one line. JSON allows some controls unescaped, and a terminal would obey them. */
export function printJson(value: unknown): void {
  const escaped = (mark: string): string => `\\u${mark.charCodeAt(0).toString(16).padStart(4, '0')}`;
  print([JSON.stringify(value).replace(UNPRINTABLE, escaped)]);
}

let aboveBoard: ((lines: string[]) => void) | undefined;

/** While a board is being redrawn, whatever else reaches the terminal must go through it. */
export function sendProgressTo(printer: typeof aboveBoard): void {
  aboveBoard = printer;
}

export function progress(line: string): void {
  const lines = [lookOf(process.stderr).colours.dim(printable(line))];
  if (aboveBoard) aboveBoard(lines);
  else print(lines, process.stderr);
}

/** Runs `work` with a signal that aborts on Ctrl-C, or when nobody reads the output any more. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  process.once('SIGINT', abort);
  process.stdout.once('error', abort);
  try {
    return await work(controller.signal);
  } finally {
    process.off('SIGINT', abort);
    process.stdout.off('error', abort);
  }
}
