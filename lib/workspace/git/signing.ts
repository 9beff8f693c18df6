// A commit is signed as it is made, so the one that is delivered is the very one that passed the gate.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { UsageError } from '../../../domain/errors';
import { git, GitError, isGitUrl } from '../../../infra/git';
import { readRecord, saveRecord } from '../../../infra/save-file';
import type { BareRepository } from './bare-repository';
import { isOn, readSettings } from './git-config';
import { asThePerson, personalSettings } from './origin';

/** Long enough to touch a hardware key. */
const PATIENCE_MS = 30_000;

export class SigningFailure extends UsageError {}

interface Signing {
  wanted: boolean;
  /** Every file that the settings have named as the key. */
  keyFiles: string[];
}

const recordOf = (clone: BareRepository): string => join(clone.gitDir, 'signing.json');

function lastKnown(clone: BareRepository): Signing {
  return readRecord<Signing>(recordOf(clone)) ?? { wanted: false, keyFiles: [] };
}

/** The settings are read each time, so that `resume` finds them mended. */
export async function wantsSigning(clone: BareRepository): Promise<boolean> {
  const last = lastKnown(clone);
  if (!isGitUrl(clone.source) && !existsSync(clone.source)) return last.wanted;
  const settings = await personalSettings(clone, '^(commit\\.gpgsign|user\\.signingkey)$');
  const key = settings.get('user.signingkey')?.replace(/^~(?=\/)/, homedir);
  const file = key && resolve(asThePerson(clone).cwd!, key);
  const keyFiles = [...new Set([...last.keyFiles, ...(file ? [file, file.replace(/(-cert)?\.pub$/, '')] : [])])];
  const now = { wanted: isOn(settings.get('commit.gpgsign')), keyFiles };
  if (JSON.stringify(now) !== JSON.stringify(last)) saveRecord(recordOf(clone), now);
  return now.wanted;
}

/** What a sandbox must hide, since any of it may lie among the toolchains or under `/opt`. */
export function keyPaths(clone: BareRepository): string[] {
  const { GNUPGHOME, SSH_AUTH_SOCK } = process.env;
  return [...lastKnown(clone).keyFiles, GNUPGHOME, SSH_AUTH_SOCK].flatMap((path) => path || []);
}

/** Git runs where the person's would, with all their settings, and writes the commit into the clone. */
export async function signCommit(
  clone: BareRepository,
  { tree, parents, message }: { tree: string; parents: string[]; message: string },
  timeoutMs = PATIENCE_MS,
): Promise<string> {
  const { cwd, env } = asThePerson(clone);
  if (!existsSync(cwd!)) throw new SigningFailure(`Cannot sign the commit: ${cwd} is gone. Put it back, then resume.`);
  const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', '-S', tree, ...parents.flatMap((id) => ['-p', id])];
  const settings = await readSettings('^(user|author)\\.(name|email)$', {}, ['--file', join(clone.gitDir, 'config')]);
  const identity = [...settings].flatMap(([key, value]) => ['-c', `${key}=${value}`]);
  try {
    const commit = await git([...identity, ...args], {
      cwd,
      // The terminal that started the worker is no place to ask for a passphrase.
      env: { ...env, GIT_OBJECT_DIRECTORY: join(clone.gitDir, 'objects'), GPG_TTY: '' },
      input: message,
      timeoutMs,
    });
    return commit.trim();
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const said = error.exitCode === null ? 'The signer did not answer; it may be waiting for you.' : error.stderr;
    throw new SigningFailure(
      'Your git settings have commit.gpgsign, and git cannot sign without a prompt. Unlock the key or add it to ' +
        `your agent, or turn the setting off; then resume the run from that shell. No work is lost.\n${said}`,
    );
  }
}
