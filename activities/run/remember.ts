import { sameCommands } from '../../domain/gate/origins';
import { changesSeptetYaml } from '../../lib/gate/commands';
import { detectCommands } from '../../lib/gate/detect';
import { recall, remember } from '../../lib/gate/remembered';
import { protectedCommit } from './baseline';
import type { RunContext } from './context';
import { observationName } from './observations';

const MAX_NEEDED_FILES = 100;

/** Remembers the commands that a person approved in this run, if they work on the base commit. */
export async function rememberForBase(context: RunContext): Promise<void> {
  const { record, area } = context;
  if (record.setup.approved && workOnBase(context))
    await remember(area, protectedCommit(context), record.setup.approved);
}

/** Approved commands were green on this commit, so they hold for its manifests too: a new dependency ends nothing. */
export async function rememberForGreen(context: RunContext, commit: string): Promise<void> {
  const { record, area } = context;
  const base = protectedCommit(context);
  const entry = record.setup.approved ?? (await recall(area, base));
  if (!entry || (await changesSeptetYaml(area, base, commit))) return;
  if (!record.setup.approved) {
    // Nobody has approved the earlier commands for a commit that brings, say, a second project.
    const [before, after] = await Promise.all([
      detectCommands(area.repository, base),
      detectCommands(area.repository, commit),
    ]);
    if (sameCommands(before, after)) await remember(area, commit, entry);
  } else if (workOnBase(context)) await remember(area, commit, entry);
  else {
    const changes = await area.repository.changedFiles(base, commit);
    const added = changes.filter(({ change }) => change === 'added').map(({ path }) => path);
    await remember(area, commit, { ...entry, needsOneOf: added.slice(0, MAX_NEEDED_FILES) });
  }
}

/** Green, or red only as a suite is in which some tests pass and some fail. */
function workOnBase(context: RunContext): boolean {
  const { record } = context;
  const name = observationName(protectedCommit(context), record.setup.commands);
  return record.setup.baselines.adopted.some(
    ({ observation, gate: { green, tests } }) =>
      observation.startsWith(name) && (green || (tests.passed > 0 && tests.failed > 0)),
  );
}
