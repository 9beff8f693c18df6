import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import { commandTimeoutMs, type GateCommands } from '../../domain/gate/gate';
import { clip, oneLine } from '../../domain/text/text';
import { excerpt } from '../sandbox/supervisor/excerpt';
import { Log } from '../sandbox/supervisor/log';
import type { Workspace } from '../workspace/types';
import { ExcerptShape, report } from './shell-tools';
import { defineTool, nameOfCall, type Tool } from './types';

export interface GateAccess {
  commands: GateCommands;
  /** The commands of the last run of the gate, in order, each with the file of its output. */
  logs(): { commit: string; command: string; exitCode: number | null; file: string }[];
}

export function gateTools(workspace: Workspace, { commands, logs }: GateAccess): Tool[] {
  const run = defineTool({
    name: 'run_gate',
    description:
      "Run the gate's build and test commands on your files as they are, with its variables and its time limit. " +
      'It gives no verdict: the gate itself uses a clean checkout, and runs the earlier tests too.',
    parameters: z.strictObject({ only: z.enum(['build', 'test']).optional() }),
    async run({ only }, { id: callId, signal }) {
      const steps = (['build', 'test'] as const).filter((step) => commands[step] && step === (only ?? step));
      if (steps.length === 0) throw new ToolError(`The gate has no ${only ?? 'build or test'} command.`);
      const setup = await workspace.setUp(signal);
      const parts = setup ? [`The gate's setup failed here: ${commands.setup}\n${report(setup, '').text}`] : [];
      const sandbox = await workspace.sandbox();
      for (const step of steps) {
        const [id, command] = [nameOfCall('out', `${callId}:${step}`), commands[step]!];
        const result = await sandbox.run({
          id,
          command,
          env: { CI: 'true' },
          timeoutMs: commandTimeoutMs(commands),
          signal,
        });
        const { text, failed } = report(result, `read_output with id ${id} has the rest.`);
        parts.push(`$ ${command}\n${text}`);
        if (failed) return { text: parts.join('\n\n'), failed };
      }
      return { text: parts.join('\n\n') };
    },
  });
  const readLog = defineTool({
    name: 'read_gate_log',
    description: "Read the output of the gate's last run. Lists its commands, and shows the first that failed.",
    parameters: z.strictObject({
      part: z.int().positive().optional().describe('Another command of the list'),
      ...ExcerptShape,
    }),
    readOnly: true,
    async run({ part, ...wanted }) {
      const all = logs();
      if (all.length === 0) throw new ToolError('This host has no log of the gate. run_gate runs its commands.');
      const at = part ? part - 1 : all.findIndex(({ exitCode }) => exitCode !== 0);
      const chosen = all.at(at);
      if (!chosen) throw new ToolError(`There are only ${all.length} parts.`);
      const list = all.map(
        ({ commit, command, exitCode }, n) =>
          `${n + 1}. On ${commit}, exit code ${exitCode ?? 'none'}: ${clip(oneLine(command), 200)}`,
      );
      const { output } = excerpt(Log.recover(chosen.file), wanted);
      return { text: `${list.join('\n')}\n\nPart ${all.indexOf(chosen) + 1}:\n${output || '[no output]'}` };
    },
  });
  return [run, readLog];
}
