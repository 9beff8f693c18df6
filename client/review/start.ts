import type { Config } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { issueLinkIn } from '../../domain/forge/issue';
import { sidesWithout } from '../../domain/models/authors';
import { formTeam } from '../../domain/models/team';
import { isWebAddress, reviewTask, type Subject } from '../../domain/review/subject';
import { titleOf } from '../../domain/run/task';
import { keyed } from '../../infra/store/journal';
import type { Connections } from '../connections';
import { launch, refuseCredentials } from '../start';
import type { ReviewOptions, StartedReview } from '../types';
import { oneLine } from '../wording';
import { branchChange, type FoundChange } from './change';

/** Checks all that it can before any server starts, so that bad input is refused at once. */
export async function startReview(connections: Connections, options: ReviewOptions): Promise<StartedReview> {
  const { env, actor: by } = connections;
  const { target = '', repo = '.', authorLabs = [], excuse: excuses = [] } = options;
  refuseCredentials(repo);
  refuseCredentials(target);
  const loaded = await connections.loadConfig(connections.configFile);
  const change = await findChange(connections, loaded.config, options);
  formTeam(loaded.config, env);
  const sides = sidesWithout(authorLabs, loaded.config, env);

  const { source, base, baseBranch, commit, name, branch, messages, outsider, pull, warnings = [] } = change;
  const description = options.description?.trim() || change.description;
  const subject: Subject = { commit, name, branch, described: !!description, excuses, by, sides, outsider, pull };
  const task = reviewTask(name, { description, messages });
  const title = titleOf(`Review ${change.title}`);
  const runId = await launch(connections, { loaded, title, images: [], kind: 'review' }, (run, store) =>
    store.createOnce(
      { ...run, task, repo: source, from: base, startBranch: baseBranch },
      keyed('start', [
        { type: 'under-review', ...subject },
        { type: 'warned', warnings },
      ]),
    ),
  );
  return { runId, name, base, commit, dirty: change.dirty ?? false, changes: change.changes };
}

async function findChange(connections: Connections, config: Config, options: ReviewOptions): Promise<FoundChange> {
  const { target, base, withChanges, post } = options;
  if (!isWebAddress(target)) {
    if (post) throw new UsageError('--post needs a pull request. Give its URL: septet review URL --post.');
    connections.allowed(options.repo ?? '.');
    return branchChange(options, config, connections.env);
  }
  const link = issueLinkIn(target);
  if (!link?.isPullRequest || link.words) {
    throw new UsageError(`${oneLine(target)} is not the URL of a pull request, which ends in /pull/N or /pulls/N.`);
  }
  if (base !== undefined || withChanges) {
    throw new UsageError('A pull request has its own base and commits, so leave out --base and --with-changes.');
  }
  const listed = connections.member?.allowed(link.repo);
  const { pullRequestChange } = await import('../../activities/pull-request/change');
  return pullRequestChange(link, { ...options, listed }, { config, env: connections.env, home: connections.home });
}
