import { posix } from 'node:path';
import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import type { CommandResult, Sandbox } from '../sandbox/types';
import type { Workspace } from '../workspace/types';
import { patchInCommand } from './patch/in-command';
import { type Call, defineTool, nameOfCall, type Tool, type ToolResult } from './types';
import type { ApplyPatch } from './write-tools';

const DEFAULT_TIMEOUT_SECONDS = 120;
export const MAX_TIMEOUT_SECONDS = 3_600;
/** The line that the supervisor puts between the head and the tail of a long output. */
const GAP = /^\[(\d+ bytes left out, .*)\]$/gm;
const NO_PATCH_PROGRAM = /^\S*(ba)?sh: .*\bapply_?patch: (command )?not found$/m;

export const Cmd = z.string().regex(/\S/, 'expected a shell command, not empty text');
export const Cwd = z.string().optional().describe('Relative to the workspace');
export const Timeout = z
  .number()
  .min(0, 'expected a number of seconds that is not negative')
  .max(MAX_TIMEOUT_SECONDS, `expected at most ${MAX_TIMEOUT_SECONDS} seconds`)
  .optional();
export const ExcerptShape = {
  offset: z.int().min(0).optional().describe('Start at this byte'),
  tail: z.int().positive().optional().describe('Only the last lines'),
  pattern: z.string().min(1).optional().describe('Only lines that match this regular expression'),
};

/** Where command tools get their sandbox, when they first need it, and what they add to each command's environment. */
export interface Commands {
  sandbox(): Promise<Sandbox>;
  env: Record<string, string>;
}

export function shellTools({ sandbox, env }: Commands, applyPatch: ApplyPatch): Tool[] {
  const execute = async (
    command: string,
    cwd: string | undefined,
    seconds: number,
    call: Call,
  ): Promise<ToolResult> => {
    const id = nameOfCall('out', call.id);
    const result = await (
      await sandbox()
    ).run({ id, command, cwd, env, timeoutMs: seconds * 1000, signal: call.signal });
    const shown = report(result, `read_output with id ${id} has the rest.`);
    if (!NO_PATCH_PROGRAM.test(result.output)) return shown;
    return { text: `${shown.text}\n[That patch was not applied. Send it with the apply_patch tool.]`, failed: true };
  };
  const shell = defineTool({
    name: 'shell',
    description:
      'Run a bash command in a fresh shell with empty stdin, and wait for it. $PORT is yours to listen on. ' +
      'Git works for looking and trying (restore, stash, checkout), but commits that you make do not count.',
    parameters: z.strictObject({
      cmd: Cmd,
      cwd: Cwd,
      timeout: Timeout.describe(`Seconds; default ${DEFAULT_TIMEOUT_SECONDS}`),
    }),
    async run({ cmd, cwd, timeout }, call) {
      const seconds = timeout || DEFAULT_TIMEOUT_SECONDS;
      const found = patchInCommand(cmd);
      if (!found) return execute(cmd, cwd, seconds, call);
      const folder = posix.isAbsolute(found.folder) ? found.folder : posix.join(cwd ?? '.', found.folder);
      const patched = await applyPatch(call.id, found.patch, folder);
      const after = found.rest ? await execute(found.rest, folder, seconds, call) : undefined;
      return { ...after, text: after ? `${patched}\n${after.text}` : patched };
    },
  });
  const readOutput = defineTool({
    name: 'read_output',
    description: "Read more of a shell command's output that was cut.",
    parameters: z.strictObject({ id: z.string(), ...ExcerptShape }),
    readOnly: true,
    async run({ id, ...excerpt }) {
      if (!/^(out|job)_/.test(id)) throw new ToolError('Use the id that followed the output that was cut: out_…');
      return { text: (await (await sandbox()).view(id, excerpt)).output || '[no output]' };
    },
  });
  return [shell, readOutput];
}

export function installTool(workspace: Workspace): Tool {
  return defineTool({
    name: 'install',
    description: 'Run a package manager command with network access, to add a dependency and update its lockfile.',
    parameters: z.strictObject({ cmd: Cmd }),
    async run({ cmd }, { id, signal }) {
      const result = await workspace.install({ id, command: cmd, signal });
      return report(result, 'To see it all, send the output to a file.');
    },
  });
}

export function report(result: CommandResult, howToReadOn: string): ToolResult {
  const output = result.partial ? result.output.replace(GAP, `[$1. ${howToReadOn}]`) : result.output;
  const parts = [output.trimEnd(), result.partial && `[The output was cut. ${howToReadOn}]`, ending(result)];
  return { text: parts.filter(Boolean).join('\n'), failed: result.exitCode !== 0 };
}

export const CUT_OFF = 'Cut off by a crash, and not run again. Check what it did before you repeat it.';

function ending({ ending, exitCode, durationMs }: CommandResult): string {
  switch (ending) {
    case 'exited':
      return `[exit code ${exitCode}]`;
    case 'timed-out':
      return `[Timed out after ${Math.round(durationMs / 1000)} s and was ended. Give it a longer timeout, or run it as a background job.]`;
    case 'stopped':
      return '[Stopped before it finished.]';
    case 'lost':
      return `[${CUT_OFF}]`;
  }
}
