import type { LogEntry, LogOptions } from '../../types';
import { clip, count, oneLine, printable } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { interruptibly, lookOf, print, printJson, progress, type Colours } from '../output';

const HEAD_LINES = 12;
const TAIL_LINES = 6;
const LINE_LENGTH = 400;

export function run(call: Invocation): Promise<number> {
  const { seat, jobs, follow, full = false } = call.options as LogOptions & { full?: boolean };
  return withSeptet(call, (septet) =>
    interruptibly(async (signal) => {
      const { colours } = lookOf();
      let source: string | undefined;
      for await (const entry of septet.logs(call.args[0], { seat, jobs, follow, signal })) {
        const heading = headingOf(entry);
        const from = entry.kind === 'job' ? `${entry.workspace} ${entry.job} ${heading}` : heading;
        if (call.json) printJson(entry);
        else if (from === source) print(linesOf(entry, colours, full));
        else print([...(source ? [''] : []), colours.bold(colours.magenta(heading)), ...linesOf(entry, colours, full)]);
        source = from;
      }
      if (source === undefined && !signal.aborted)
        progress(`There is no ${jobs ? 'job output' : 'transcript'} to show.`);
      return 0;
    }),
  );
}

function headingOf(entry: LogEntry): string {
  if (entry.kind !== 'job') return `── ${oneLine(entry.assignment)}`;
  const ending = entry.ending ?? 'running';
  return `── ${clip(oneLine(`${entry.by} [${ending}] $ ${entry.command}`), LINE_LENGTH)}`;
}

function linesOf(entry: LogEntry, { bold, cyan, dim, red }: Colours, full: boolean): string[] {
  const lines = (text: string): string[] => {
    const all = printable(text).trimEnd().split('\n');
    return full ? all : shortened(all);
  };
  switch (entry.kind) {
    case 'job':
      return entry.text ? printable(entry.text).replace(/\n$/, '').split('\n') : [];
    case 'prompt':
      return lines(entry.text).map((line) => dim(`> ${line}`));
    case 'result':
      return lines(entry.text).map((line) => `  ${entry.failed ? red('✗') : dim('│')} ${line}`);
    case 'reply':
      return [
        ...(entry.text.trim() ? [bold(`${oneLine(entry.model)}:`), ...printable(entry.text).trim().split('\n')] : []),
        ...entry.calls.map((call) => `${cyan(`→ ${oneLine(call.name)}`)} ${lines(call.arguments).join('\n  ')}`),
      ];
  }
}

function shortened(lines: string[]): string[] {
  const hidden = lines.length - HEAD_LINES - TAIL_LINES;
  const gap = `… ${count(hidden, 'more line')}; --full shows all`;
  const kept = hidden > 1 ? [...lines.slice(0, HEAD_LINES), gap, ...lines.slice(-TAIL_LINES)] : lines;
  return kept.map((line) => clip(line, LINE_LENGTH));
}
