import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Commands } from './commands';
import { removeFolder } from './files';
import type { Checkout } from './git/checkout';
import { readPlainFile } from './git/checkout-files';
import { providePreCommit } from './pre-commit';
import { isHusky, savedFiles, type SavedHooks } from './saved-hooks';

const WAY_ROUND =
  'If the hook cannot work here, say for want of the network, say that you are blocked: ' +
  "the person can set hooks: false in the repository's repos entry.";

interface HookRun {
  hooks: SavedHooks;
  checkout: Checkout;
  commands: Commands;
  message: string;
  signal?: AbortSignal;
}

/** The files are not whole if a hook stopped half-way, with work that it may have put aside. */
export type HookOutcome = ({ message: string } | { rejected: string }) & { filesAreWhole: boolean };

/** Runs the hooks on what the checkout's git folder has staged. They may change the files and the message. */
export async function runHooks({ hooks, checkout, commands, message, signal }: HookRun): Promise<HookOutcome> {
  const folder = await placeHooks(checkout, hooks.folder);
  const messageFile = join(checkout.viewDir, 'COMMIT_EDITMSG');
  const launcher = isHusky(hooks.folder) ? 'PATH="$PWD/node_modules/.bin:$PATH" sh -e ' : '';
  const hookFiles = hooks.names.map((name) => join(folder, name));
  const tools = await providePreCommit({ hookFiles, checkout, commands, signal });
  if ('failure' in tools) {
    const rejected = `The tools of the pre-commit framework could not be installed.\n${tools.failure.output}\n${WAY_ROUND}`;
    return { rejected, filesAreWhole: true };
  }
  await checkout.fence.write(messageFile, `${message.trim()}\n`);
  const sandbox = await commands.openForHooks();
  try {
    for (const name of hooks.names) {
      const { ending, exitCode, output } = await sandbox.run({
        command: `${tools.preamble}${launcher}"$SEPTET_HOOK"${name === 'commit-msg' ? ' "$SEPTET_MESSAGE_FILE"' : ''}`,
        env: { SEPTET_HOOK: join(folder, name), SEPTET_MESSAGE_FILE: messageFile },
        timeoutMs: commands.timeoutMs,
        signal,
      });
      if (ending === 'timed-out') return { rejected: `The ${name} hook timed out.\n${output}`, filesAreWhole: false };
      if (ending !== 'exited') throw new Error(`The ${name} hook was cut off.`);
      if (exitCode === 0) continue;
      const filesAreWhole = !existsSync(join(checkout.viewDir, 'refs', 'stash'));
      return { rejected: `The ${name} hook rejected the commit.\n${output}\n${WAY_ROUND}`, filesAreWhole };
    }
  } finally {
    await sandbox.close();
  }
  // A hook could have put a link to one of the host's files in its place.
  return { message: readPlainFile(messageFile)?.toString() ?? message, filesAreWhole: true };
}

/**
 * Hooks find their neighbours through `$0`, as in `$(dirname "$0")/../scripts/lint`. So they are put at their usual
 * depth in a read-only folder whose other entries link to the checkout.
 */
async function placeHooks(checkout: Checkout, folder: string): Promise<string> {
  let mirror = checkout.hooksDir;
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
