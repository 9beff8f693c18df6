// `septet pr`. Each step finds out whether it has been taken, so the command can be repeated after any crash.
import { existsSync } from 'node:fs';
import { UsageError } from '../../domain/errors';
import type { PullRequest } from '../../domain/forge/types';
import type { Published, PublishOptions } from '../../domain/pull-request/view';
import { hasEnded, type RunView } from '../../domain/run/run-view';
import { shortCommit } from '../../domain/text/wording';
import { askGit, git, isGitUrl } from '../../infra/git';
import { History } from '../../infra/history';
import {
  isOpened,
  viewOfPullRequest,
  type OpenedPullRequest,
  type StoredPullRequest,
} from '../../infra/store/pull-requests';
import type { Store } from '../../infra/store/store';
import { ifRefused } from '../../lib/forge/types';
import { Description, lineOf } from './describe';
import { linkTo, remotesOf, type Link, type Services } from './link';

const MAX_NAME_LENGTH = 40;

type Delivered = RunView & { branch: string; commit: string };

export async function publish(services: Services, runId: string, options: PublishOptions): Promise<Published> {
  const { store } = services;
  for (const name of [options.base, options.branch]) await checkBranchName(name);
  const run = await latestOnBranch(store, runId);
  const stored = await storedFor(store, await lineOf(store, run.runId));
  const known = (options.branch ?? stored?.branch) === stored?.branch ? stored : undefined;
  if (!isOpened(known)) return open(services, run, known, options);
  return (await update(services, run, known, options)) ?? open(services, run, undefined, options);
}

/** Undefined if the pull request was merged, and the run came after that. */
async function update(
  services: Services,
  run: Delivered,
  stored: OpenedPullRequest,
  { base }: PublishOptions,
): Promise<Published | undefined> {
  const { pullRequests } = services.store;
  const link = await linkTo(services, stored);
  const pull = await link.forge.pullRequest(stored.number);
  const seen = { state: pull.state, base: pull.base };
  await pullRequests.update(stored.id, seen);
  const before = { ...viewOfPullRequest(stored)!, ...seen, opened: false, earlierCommits: 0 };
  const pushed = await lineOf(services.store, stored.runId);
  const isNew = pushed.every(({ runId }) => runId !== run.runId);
  if (pull.state === 'merged') return isNew ? undefined : before;
  if (pull.state === 'closed') {
    throw new UsageError(`${pull.url} was closed. Reopen it, or open another with --branch and a new name.`);
  }
  if (base !== undefined && base !== pull.base) {
    throw new UsageError(`${pull.url} is open against ${pull.base}. Change its base on the forge.`);
  }

  const { runId, commit } = isNew ? run : stored;
  if (isNew) await bringCommit(services, link, run);
  const isDeleted = !isNew && !(await link.push.tip(stored.branch));
  if (isDeleted) await bringCommit(services, link, { ...(pushed.at(-1) as Delivered), commit });
  if (isNew || isDeleted) await pushForward(link, stored.branch, { runId, commit });
  const description = await Description.of(services, link, runId);
  if (isNew) await pullRequests.update(stored.id, { runId, commit });
  for (const each of description.runs) await pullRequests.add(stored.id, each.runId);
  await description.update(pull);
  return { ...before, runId, commit };
}

async function open(
  services: Services,
  run: Delivered,
  reserved: StoredPullRequest | undefined,
  options: PublishOptions,
): Promise<Published> {
  const { pullRequests } = services.store;
  const { remotes, upstream } = await remotesOf(run.repo, await startBranchOf(services.store, run));
  const link = await linkTo(services, { repo: run.repo, remotes });
  // This is also where a wrong token is found, before anything is pushed.
  const usual = await link.forge.defaultBranch();
  const { base, tip } = await chooseBase(link, options.base ? [options.base] : [upstream ?? usual, usual]);
  await Promise.all([bringCommit(services, link, run), link.target.fetch(tip)]);
  if (await link.history.contains(tip, run.commit))
    throw new UsageError(`${base} already holds all of run ${run.runId}.`);
  if (!(await link.history.mergeBase(tip, run.commit))) {
    throw new UsageError(
      `Run ${run.runId} has no commit in common with ${base} in ${link.place}. Name another with --base.`,
    );
  }

  const description = await Description.of(services, link, run.runId);
  const { runs } = description;
  const wanted = { repo: run.repo, remotes, place: link.place, base };
  const name = branchName(description.title);
  const names = options.branch ? [options.branch] : [name, `${name}-${run.runId}`];
  const { id, branch } = reserved?.id.startsWith(`${link.pushPlace}:`)
    ? reserved
    : await reserve(services.store, link, { wanted, names, runId: run.runId });
  await pushForward(link, branch, run);

  const head = { owner: link.pushOwner, branch };
  const found = await link.forge.findPullRequest(head);
  if (found) await description.update(found);
  const create = async (): Promise<PullRequest> => {
    const text = { title: description.title, body: await description.firstBody(tip) };
    const made = link.forge.openPullRequest({ head, base, ...text, draft: options.draft ?? false });
    // The forge refuses a second one for a branch, as when another command has just opened it.
    return made.catch(async (error: unknown) => {
      ifRefused([409, 422], undefined)(error);
      return (await link.forge.findPullRequest(head)) ?? Promise.reject(error);
    });
  };
  const { number, url, state, base: target } = found ?? (await create());
  const view = { number, url, state, branch, base: target, runId: run.runId, commit: run.commit };
  for (const { runId } of runs) await pullRequests.add(id, runId);
  await pullRequests.update(id, { ...wanted, ...view });
  const earlier = await askGit(['rev-list', '--count', `${tip}..${description.start}`], { cwd: link.dir });
  return { ...view, opened: !found, earlierCommits: Number(earlier ?? 0) };
}

/** The run, or the latest follow-up that has moved its branch since. */
async function latestOnBranch(store: Store, runId: string): Promise<Delivered> {
  const asked = await store.view(runId);
  if (!isDelivered(asked)) {
    const advice = hasEnded(asked.status) ? 'septet continue can go on from it' : 'wait for it with septet watch';
    throw new UsageError(`Run ${runId} is ${asked.status}, and only a delivered run makes a pull request: ${advice}.`);
  }
  const run = await store.view((await store.runs.lastDelivered(asked.repo, asked.branch)) ?? runId);
  return isDelivered(run) ? run : asked;
}

function isDelivered(run: RunView): run is Delivered {
  return run.status === 'delivered' && run.branch !== undefined && run.commit !== undefined;
}

async function startBranchOf(store: Store, { runId, repo, base }: RunView): Promise<string | undefined> {
  const stored = (await store.runs.get(runId))?.startBranch;
  return stored ?? (base && !isGitUrl(repo) && existsSync(repo) ? new History(repo).guessStartBranch(base) : undefined);
}

async function storedFor(store: Store, line: RunView[]): Promise<StoredPullRequest | undefined> {
  for (const { runId } of line.toReversed()) {
    const stored = await store.pullRequests.of(runId);
    if (stored) return stored;
  }
  return undefined;
}

async function checkBranchName(name: string | undefined): Promise<void> {
  if (name === undefined) return;
  const isValid = !/^-|\0/.test(name) && (await askGit(['check-ref-format', `refs/heads/${name}`])) !== undefined;
  if (!isValid) throw new UsageError(`${JSON.stringify(name)} cannot be the name of a branch.`);
}

async function chooseBase({ target, place }: Link, names: string[]): Promise<{ base: string; tip: string }> {
  for (const base of new Set(names)) {
    const tip = await target.tip(base);
    if (tip) return { base, tip };
  }
  throw new UsageError(`${place} has no branch ${names.at(-1)}. Push it, or name another with --base.`);
}

/** Makes sure of the commit, and that it is what the person takes the run's branch to be. */
async function bringCommit({ home }: Services, { dir, history, push }: Link, run: Delivered): Promise<void> {
  const { runId, repo, branch, commit } = run;
  const tip = isGitUrl(repo) ? await push.tip(branch) : await history.commitOf(`refs/heads/${branch}`);
  if (tip && tip !== commit) {
    throw new UsageError(
      `${branch} is at ${shortCommit(tip)}, and the gate passed ${shortCommit(commit)}. Septet pushes only what has passed: ` +
        `gate your commits with septet continue ${runId} --catch-up, then try again.`,
    );
  }
  if (tip) return push.fetch(commit);
  const clone = `${home.runDir(runId)}/repo.git`;
  if (existsSync(clone)) await git(['fetch', '--quiet', '--no-write-fetch-head', '--', clone, commit], { cwd: dir });
  if (await history.commitOf(commit)) return;
  throw new UsageError(
    `The branch ${branch} was deleted, and its commit ${shortCommit(commit)} is gone. septet diff ${runId} still has the change.`,
  );
}

function branchName(title: string): string {
  const plain = title.normalize('NFKD').replace(/['’\p{M}]/gu, '');
  const words = (plain.toLowerCase().match(/[a-z\d]+/g) ?? ['change']).join('-');
  const short = words.length > MAX_NAME_LENGTH ? words.slice(0, MAX_NAME_LENGTH + 1).replace(/-[^-]*$/, '') : words;
  return `septet/${short}`;
}

/** Takes the first name that neither the forge nor another run has. */
async function reserve(
  store: Store,
  link: Link,
  { wanted, names, runId }: { wanted: Omit<StoredPullRequest, 'id' | 'branch'>; names: string[]; runId: string },
): Promise<StoredPullRequest> {
  for (const branch of names) {
    const pull = { ...wanted, id: `${link.pushPlace}:${branch}`, branch };
    const isFree = !(await link.push.tip(branch)) && (await store.pullRequests.reserve(pull, runId));
    // Another command for the same run may have been quicker.
    if (isFree || (await store.pullRequests.of(runId))?.id === pull.id) return pull;
  }
  throw new UsageError(`The branch name ${names.at(-1)} is taken in ${link.pushPlace}. Choose another with --branch.`);
}

async function pushForward(
  { push, history }: Link,
  branch: string,
  { runId, commit }: Pick<Delivered, 'runId' | 'commit'>,
): Promise<void> {
  if ((await push.tip(branch)) === commit || (await push.push(commit, branch))) return;
  const tip = (await push.tip(branch)) ?? commit;
  await push.fetch(tip);
  if (await history.contains(tip, commit)) return;
  throw new UsageError(
    `Somebody has pushed to ${branch}, and Septet never forces. ` +
      `Merge their commits with septet continue ${runId} --catch-up ${tip}, then try again.`,
  );
}
