import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { GateObservation } from '../../domain/gate/gate';
import { isOperators } from '../../domain/gate/origins';
import { formTeam } from '../../domain/models/team';
import { isGitUrl } from '../../infra/git';
import { findCommands } from '../../lib/gate/commands';
import { toolchainWarnings } from '../../lib/gate/pins';
import type { WorkArea } from '../../lib/workspace/types';
import { baseIsEmpty, runOnBase } from './baseline';
import { keepDiff } from './bundles';
import { inheritedCommands, ownHandOff, withMerge } from './catch-up';
import { appendEvents, type RunContext } from './context';

export const HOOKS_OFF = "The repository's commit hooks do not run: its repos entry has hooks: false.";

/** Seats the team, finds the gate, and runs it on the base commit. The private clone is made by opening the run. */
export async function prepare(given: RunContext): Promise<{ setupFailed: boolean }> {
  const { area, config, env } = given;
  const { kind, lineage, planning, review } = given.record;
  const { sides, warnings } = formTeam(config, env, (lineage ?? review)?.sides);
  if (config.sandbox.network === 'host') warnings.push("Commands share the host's network.");
  if (review) await keepDiff(given, review.commit);
  else await area.repository.checkSigning();
  const context = await withMerge(given);
  if (!area.runsHooks && !review) warnings.push(HOOKS_OFF);
  warnings.push(...(await area.warnings()), ...(await toolchainWarnings(area, area.base)));
  if (!lineage && (await checkoutHasOtherSeptetYaml(area))) {
    warnings.push("Your checkout's septet.yaml is not the base commit's. The base commit's commands were used.");
  }

  const { commands, origins, proposal } = lineage?.gate
    ? await inheritedCommands(context, lineage.gate)
    : { ...(await findCommands(area, area.base)), proposal: undefined };
  const baseline = commands.test ? await runOnBase(context, commands) : undefined;
  const architectMay = kind === 'full' && !planning.plan && !isOperators(origins.setup);
  // A review goes on without a setup. Its gate is then red, and says why.
  const setupFailure = review ? undefined : baseline && onlyThePersonCanMend(baseline.observation, architectMay);
  // Where the run stops for them, the question names the hosts, and the person may yet allow them.
  if (!setupFailure) warnings.push(...(await area.refusedHosts()));
  // A retry after a failed setup runs it anew, and the journal must then end with what the workflow is told.
  await appendEvents(
    { ...context, key: `${context.key}:${baseline?.run.observation}` },
    { type: 'seated', sides },
    { type: 'warned', warnings },
    ...(baseline ? [{ type: 'baseline' as const, ...baseline.run }] : []),
    { type: 'prepared', base: area.base, commands, origins, empty: await baseIsEmpty(context), setupFailure, proposal },
    ...(await ownHandOff(context, proposal)),
  );
  return { setupFailed: setupFailure !== undefined };
}

/** A missing toolchain, a refused host, or a setup that no Architect may change. Any other red base goes to the Architect. */
function onlyThePersonCanMend({ failure }: GateObservation, architectMay: boolean): string | undefined {
  if (failure?.missingProgram) return `${failure.missingProgram} was not found.\n\n${failure.log}`;
  if (failure?.refused) {
    const way = `To allow that, put hosts: ${JSON.stringify(failure.refused)} in the repository's repos entry.`;
    return `Setup was refused ${failure.refused.join(', ')}. ${way}\n\n${failure.log}`;
  }
  if (failure?.step !== 'setup' || architectMay) return undefined;
  return `Setup ${failure.timedOut ? 'timed out' : `ended with exit code ${failure.exitCode}`}.\n\n${failure.log}`;
}

async function checkoutHasOtherSeptetYaml({ source, repository, base }: WorkArea): Promise<boolean> {
  const here = isGitUrl(source)
    ? undefined
    : await readFile(join(source, 'septet.yaml'), 'utf8').catch(() => undefined);
  const committed = here && (await repository.readFile(base, 'septet.yaml'))?.toString();
  return here !== undefined && here.replaceAll('\r', '') !== committed?.replaceAll('\r', '');
}
