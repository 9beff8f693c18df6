import type { Config, Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { shortRef } from '../../domain/run/lineage';
import { compare, type Change, type Named } from '../../infra/change';
import { inspectSource, isGitUrl } from '../../infra/git';
import { branchNamedBy, withHistory, type History } from '../../infra/history';
import { takeChanges } from '../start';
import type { ReviewOptions, StartedRun } from '../types';
import { clip, oneLine, shortCommit } from '../wording';

/** Where no base is named, the first of these that is there. */
const USUAL_BASES = ['origin/HEAD', 'main', 'master', 'origin/main', 'origin/master'];

export type FoundChange = Change & Partial<Pick<StartedRun, 'dirty' | 'changes'>>;

export async function branchChange(options: ReviewOptions, config: Config, env: Env): Promise<FoundChange> {
  const { target, repo = '.', withChanges } = options;
  if (withChanges && target)
    throw new UsageError('Your changes lie on top of HEAD, so name no branch with --with-changes.');
  const { source, ...found } = await inspectSource(repo, target || undefined);
  const { commit, dirty, changes } = withChanges
    ? await takeChanges(source, found.commit, config, env)
    : { ...found, dirty: found.dirty && !target, changes: undefined };
  if (!commit) throw new UsageError(`${source} has no commit, so there is nothing to review.`);
  const branch = await branchNamedBy(source, target || undefined);
  const name = branch ? shortRef(branch) : shortCommit(commit);
  return withHistory(source, async (history) => {
    const against = await baseIn(history, options.base, source);
    const advice = dirty ? 'Add --with-changes for what is not committed.' : 'Name another branch, or another --base.';
    const between = await compare(history, { commit, name }, against, advice);
    const baseBranch = await branchNamedBy(source, against.name);
    return { ...between, source, commit, name, title: name, branch, baseBranch, dirty, changes };
  });
}

async function baseIn(history: History, given: string | undefined, source: string): Promise<Named> {
  const usual = isGitUrl(source) ? ['HEAD'] : USUAL_BASES;
  for (const name of given === undefined ? usual : [given]) {
    const commit = await history.commitOf(name);
    if (commit) return { commit, name };
  }
  throw new UsageError(
    given === undefined
      ? `${source} has no main or master to compare with. Name the base with --base.`
      : `Unknown base "${clip(oneLine(given), 100)}" in ${source}. Name a branch, tag or commit that is there; a shallow clone may need to fetch it first.`,
  );
}
