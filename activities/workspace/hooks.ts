import { existsSync, statSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, readFile, realpath, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, posix, relative, resolve } from 'node:path';
import { askGit, isGitUrl } from '../../infra/git';
import type { Sandbox } from '../jobs/types';
import type { Checkout } from './checkout';
import { readRecord, removeFolder } from './files';
import type { Clone } from './repository';

const HOOKS = ['pre-commit', 'commit-msg'];
const HUSKY = '.husky';

/** The hooks that were saved with the clone, and the folder of the repository in which they expect to be. */
interface SavedHooks {
  folder: string;
  names: string[];
}

const savedFiles = (clone: Clone): string => join(clone.gitDir, 'saved-hooks');
const savedRecord = (clone: Clone): string => join(clone.gitDir, 'saved-hooks.json');

/** Copies the hooks as the work starts, so that nothing done in a workspace changes them. */
export async function saveHooks(clone: Clone, base: string): Promise<void> {
  const installed = isGitUrl(clone.source) ? undefined : await installedHooks(clone.source);
  const configured = installed && relative(clone.source, installed).replace(/(?<=\.husky)\/_$/, '');
  const inCheckout = configured && !/^(\.\.|\.git)(\/|$)/.test(configured) ? configured : undefined;
  const target = savedFiles(clone);
  const save = async (folder: string): Promise<boolean> => {
    const names = HOOKS.filter((name) => isHook(join(target, name), isHusky(folder)));
    if (names.length > 0) await writeFile(savedRecord(clone), JSON.stringify({ folder, names } satisfies SavedHooks));
    else await removeFolder(target);
    return names.length > 0;
  };

  if (inCheckout && (await copyFromCommit(clone, base, inCheckout)) && (await save(inCheckout))) return;
  if (installed && HOOKS.some((name) => isHook(join(installed, name), false)) && !isHusky(inCheckout ?? '')) {
    await cp(installed, target, { recursive: true, dereference: true, filter: (path) => existsSync(path) });
    if (await save(inCheckout ?? '.git/hooks')) return;
  }
  if (await copyFromCommit(clone, base, HUSKY)) await save(HUSKY);
}

async function installedHooks(source: string): Promise<string | undefined> {
  // The runner sets core.hooksPath itself, last, so the person's own is the value before that one.
  const paths = await askGit(['-C', source, 'config', '--type=path', '--get-all', 'core.hooksPath']);
  const configured = paths?.split('\n').at(-2);
  if (configured) return resolve(source, configured);
  const gitDir = await askGit(['-C', source, 'rev-parse', '--git-common-dir']);
  return gitDir && resolve(source, gitDir, 'hooks');
}

function isHusky(folder: string): boolean {
  return posix.basename(folder) === HUSKY;
}

/** Husky hands its files to `sh`; git runs only executable ones. */
function isHook(file: string, husky: boolean): boolean {
  const stats = existsSync(file) ? statSync(file) : undefined;
  return !!stats?.isFile() && (husky || (stats.mode & 0o111) !== 0);
}

async function copyFromCommit(clone: Clone, commit: string, folder: string): Promise<boolean> {
  const listing = await clone.git(['--literal-pathspecs', 'ls-tree', '-r', '-z', commit, '--', `${folder}/`]);
  for (const [, mode, path] of listing.matchAll(/(\d+) blob \w+\t([^\0]+)\0/g)) {
    let content = await clone.readFile(commit, path!);
    if (mode === '120000') content = await clone.readFile(commit, posix.join(posix.dirname(path!), String(content)));
    const file = join(savedFiles(clone), relative(folder, path!));
    if (!content || !file.startsWith(`${savedFiles(clone)}/`)) continue;
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, content, { mode: mode === '100644' ? 0o644 : 0o755 });
  }
  return listing !== '';
}

interface HookRun {
  checkout: Checkout;
  tree: string;
  message: string;
  sandbox: () => Promise<Sandbox>;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** Runs the hooks on the staged `tree`. They may change the files and the message. Undefined when there are none. */
export async function runHooks(run: HookRun): Promise<{ message: string } | { rejected: string } | undefined> {
  const { checkout, timeoutMs, signal } = run;
  const saved = await readRecord<SavedHooks>(savedRecord(checkout.clone));
  if (!saved) return undefined;
  const sandbox = await run.sandbox();
  const hooksDir = await placeHooks(checkout, saved.folder);
  const gitDir = await realpath(await mkdtemp(join(checkout.scratchDir, 'commit-')));
  const messageFile = join(gitDir, 'COMMIT_EDITMSG');
  try {
    await checkout.writeView(gitDir, await checkout.head(), run.tree);
    await writeFile(messageFile, `${run.message.trim()}\n`);
    for (const name of saved.names) {
      const launcher = isHusky(saved.folder) ? 'PATH="$PWD/node_modules/.bin:$PATH" sh -e ' : '';
      const result = await sandbox.run({
        command: `${launcher}"$SEPTET_HOOK"${name === 'commit-msg' ? ' "$GIT_DIR/COMMIT_EDITMSG"' : ''}`,
        env: { SEPTET_HOOK: join(hooksDir, name), GIT_DIR: gitDir, GIT_WORK_TREE: checkout.dir, GIT_EDITOR: ':' },
        timeoutMs,
        signal,
      });
      if (result.ending === 'timed-out') return { rejected: `The ${name} hook timed out.\n${result.output}` };
      if (result.ending !== 'exited') throw new Error(`The ${name} hook was cut off.`);
      if (result.exitCode !== 0) return { rejected: `The ${name} hook rejected the commit.\n${result.output}` };
    }
    // A hook could have put a link to one of the host's files in its place.
    const intact = existsSync(messageFile) && (await realpath(messageFile)) === messageFile;
    return { message: intact && statSync(messageFile).isFile() ? await readFile(messageFile, 'utf8') : run.message };
  } finally {
    await removeFolder(gitDir);
  }
}

/**
 * Hooks find their neighbours through `$0`, as in `$(dirname "$0")/../scripts/lint`. So they are put at their usual
 * depth in a read-only folder whose other entries link to the checkout.
 */
async function placeHooks(checkout: Checkout, folder: string): Promise<string> {
  let mirror = join(checkout.viewDir, 'hook-root');
  let real = checkout.dir;
  await removeFolder(mirror);
  for (const step of folder.split('/')) {
    await mkdir(mirror, { recursive: true });
    const neighbours = await readdir(real).catch(() => []);
    for (const name of neighbours) if (name !== step) await symlink(join(real, name), join(mirror, name));
    [mirror, real] = [join(mirror, step), join(real, step)];
  }
  await cp(savedFiles(checkout.clone), mirror, { recursive: true });
  if (isHusky(folder)) {
    // Hooks written for husky 8 begin by reading this file, which is never committed.
    await mkdir(join(mirror, '_'), { recursive: true });
    await writeFile(join(mirror, '_', 'husky.sh'), '');
  }
  return mirror;
}
