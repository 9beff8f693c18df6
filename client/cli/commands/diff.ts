import { printable } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, progress, type Colours } from '../output';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const { runId, base, commit } = await septet.status(call.args[0]);
    const diff = await septet.diff(runId);
    if (call.json) printJson({ runId, base, commit, diff });
    else if (diff === '') progress(`Run ${runId} has changed nothing.`);
    else if (process.stdout.isTTY) print(coloured(diff, lookOf().colours));
    // A file or a pipe gets the patch as it is, carriage returns included, or it would not apply.
    else process.stdout.write(diff);
    return 0;
  });
}

function coloured(diff: string, { bold, cyan, green, red }: Colours): string[] {
  const marks: Record<string, Colours['red']> = { '@': cyan, '+': green, '-': red };
  let inHunk = false;
  return diff
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .map((raw) => {
      const line = printable(raw).replaceAll('\n', '\ufffd');
      if (line.startsWith('diff --git ')) inHunk = false;
      if (line.startsWith('@@')) inHunk = true;
      if (!inHunk) return bold(line);
      return marks[line.charAt(0)]?.(line) ?? line;
    });
}
