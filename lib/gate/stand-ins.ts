import type { GateObservation, Protection } from '../../domain/gate/gate';
import { followTests } from '../../domain/gate/tests';
import type { Repository } from '../workspace/types';

/** The ids of tests that only seem to have moved: their file is as it was and no longer runs, and a namesake does. */
export async function replacedByNamesakes(
  repository: Repository,
  protection: Protection,
  run: GateObservation,
): Promise<string[]> {
  const results = followTests(protection.tests, run.tests);
  const moved = protection.tests.flatMap(({ id, file: from }) => {
    const to = results.get(id)?.file;
    return from && to && from !== to ? [{ id, from, to }] : [];
  });
  if (moved.length === 0) return [];
  const changed = new Set((await repository.changedFiles(protection.commit, run.commit)).map(({ path }) => path));
  // Compiled tests move with the build's output folder.
  const committed = new Set(await repository.listFiles(run.commit));
  return moved
    .filter(({ from, to }) => committed.has(from) && committed.has(to) && !changed.has(from))
    .map(({ id }) => id);
}
