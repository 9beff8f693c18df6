import type { GateObservation } from '../../domain/gate';
import { formTeam } from '../../domain/team';
import { gateCommands } from '../gate/commands';
import { isConfined } from '../jobs/sandbox';
import { baselineWarnings, runBaseline } from './baseline';
import { note, type RunContext } from './context';

export const HOOKS_OFF = "The repository's commit hooks do not run: its repos entry has hooks: false.";

/** Seats the team, finds the gate, and runs it on the base commit. The private clone is made by opening the run. */
export async function prepare(context: RunContext): Promise<{ setupFailed: boolean }> {
  const { site, config, env } = context;
  const { sides, warnings } = formTeam(config, env);
  if (!(await isConfined(config.sandbox.mode))) {
    warnings.push('Commands run unconfined: they can read and write whatever you can, and reach the network.');
  } else if (config.sandbox.network === 'host') warnings.push("Commands share the host's network.");
  if (!site.runsHooks) warnings.push(HOOKS_OFF);
  warnings.push(...(await site.warnings()));

  const commands = await gateCommands(site, site.base);
  const baseline = commands.test ? await runBaseline(context, commands) : undefined;
  const setupFailure = baseline && whySetupFailed(baseline.observation);
  if (baseline && !setupFailure) warnings.push(...baselineWarnings(baseline.observation));
  // A retry after a failed setup runs it anew, and the journal must then end with what the workflow is told.
  await note(
    { ...context, key: `${context.key}:${baseline?.name}` },
    { type: 'seated', sides },
    { type: 'warned', warnings },
    ...(baseline?.events ?? []),
    {
      type: 'prepared',
      base: site.base,
      commands,
      setupFailure,
    },
  );
  return { setupFailed: setupFailure !== undefined };
}

function whySetupFailed({ failure }: GateObservation): string | undefined {
  if (failure?.missingProgram) return `${failure.missingProgram} was not found.\n\n${failure.log}`;
  if (failure?.step !== 'setup') return undefined;
  return `Setup ${failure.timedOut ? 'timed out' : `ended with exit code ${failure.exitCode}`}.\n\n${failure.log}`;
}
