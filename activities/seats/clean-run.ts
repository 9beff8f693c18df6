import { commandToolsets } from '../../domain/config';
import { ToolError, UsageError } from '../../domain/errors';
import { commandTimeoutMs } from '../../domain/gate/gate';
import type { CommandRun } from '../../domain/review/types';
import { expandEnv } from '../../domain/variables';
import { blamingTheWork, commandUnlessTrouble, MachineTrouble } from '../../lib/sandbox/machine-trouble';
import type { CommandResult } from '../../lib/sandbox/types';
import type { Workspace } from '../../lib/workspace/types';
import type { RunContext } from '../run/context';

const TIMEOUT_MS = 5 * 60_000;
const KEPT_LENGTH = 1500;

/** The command did not get to its own end, so there is no result. Thrown on, this is tried again, and then parks the run. */
export class NoResult extends Error {
  override readonly name = 'NoResult';
}

type Place = Pick<RunContext, 'area' | 'record' | 'signal'> & { epoch: number };
type Request = { name: string; commit: string; command: string };

/**
 * Runs a seat's command for the record. It gets a clean, built checkout of its own, so that nothing the seat did to its
 * scratch files, and no other such command, can shape the result.
 */
export function runOnCleanCheckout(place: Place, request: Request): Promise<CommandRun> {
  const { command } = request;
  const run = async (): Promise<CommandRun> => (await runOnce(place, request)) ?? run();
  // Parking would not do, since each `resume` would run the command again. A seat gets its form back and can change
  // it. Nobody is there to change a finding's stored command, so that one has not passed.
  return blamingTheWork(run, () => {
    const output = `The machine ran out of memory, processes or disk space under this command:\n${command}`;
    const isStored = place.record.findings.all.some(({ reproduction }) => reproduction?.command === command);
    if (!isStored) throw new ToolError(output);
    return { command, exitCode: null, output };
  });
}

/** Gives nothing when the command failed only for a layer, after which the run has none. */
async function runOnce(
  { area, record, epoch, signal }: Place,
  { name, commit, command }: Request,
): Promise<CommandRun | undefined> {
  const { commands } = record.setup;
  const open = (): Promise<Workspace> => area.openWorkspace({ name, commit, commands, epoch });
  const noResult = (what: string, { output }: CommandResult): NoResult =>
    new NoResult(`${what} on a clean checkout of ${commit.slice(0, 12)}:\n${output.slice(-KEPT_LENGTH)}`);

  // A review goes on without a green gate, and its Skeptic sees whether a command fails for the reason that is given.
  const mustBuild = !record.review || record.gates.all.at(-1)?.green === true;

  // What a worker left when it was killed is not clean.
  if (area.hasWorkspace(name)) await (await open()).remove();
  const workspace = await open();
  try {
    const failedSetup = await workspace.setUp(signal).catch((error: unknown) => {
      // What setup uses up is none of the command's doing.
      throw error instanceof MachineTrouble ? new UsageError(error.message) : error;
    });
    if (failedSetup && mustBuild) throw noResult("The gate's setup failed", failedSetup);
    const sandbox = await workspace.sandbox();
    if (commands.build) {
      const timeoutMs = commandTimeoutMs(commands);
      const built = await sandbox.run({ command: commands.build, env: { CI: 'true' }, timeoutMs, signal });
      if (built.exitCode !== 0 && area.blamesLayers(workspace, built.output)) return undefined;
      if (mustBuild && (built.ending !== 'exited' || built.exitCode !== 0))
        throw noResult("The gate's build failed", built);
    }
    const result = await commandUnlessTrouble(area.dir, () =>
      sandbox.run({ command, env: seatsEnv(area), timeoutMs: TIMEOUT_MS, signal }),
    );
    if (result.exitCode !== 0 && area.blamesLayers(workspace, result.output)) return undefined;
    const { ending, exitCode, output } = result;
    if (ending === 'lost' || ending === 'stopped') throw noResult("A seat's command was cut off", result);
    const long = output.length > 2 * KEPT_LENGTH;
    return {
      command,
      exitCode: ending === 'exited' ? exitCode : null,
      output: long ? `${output.slice(0, KEPT_LENGTH)}\n[…]\n${output.slice(-KEPT_LENGTH)}` : output,
    };
  } finally {
    await workspace.remove();
  }
}

/** The variables that the seat had when it tried the command. */
function seatsEnv({ config, env }: RunContext['area']): Record<string, string> {
  const toolsets = commandToolsets(config);
  const toolset = toolsets.findLast(({ type }) => type === 'shell') ?? toolsets.at(-1);
  return expandEnv(toolset?.env ?? {}, config, env);
}
