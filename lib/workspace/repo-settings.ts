import { existsSync, lstatSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { cp, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { type Config, type Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { keyVariables } from '../../domain/models/providers';
import { expandEnv } from '../../domain/variables';
import { isGitUrl } from '../../infra/git';
import { valuesToHide } from './encrypted';
import type { Clone } from './git/repository';
import { isWorthHiding, SECRET_NAME, secretsAmong, type Variable } from './secrets';

/** What the operator's `repos` entry adds to a clean clone. */
export interface RepoSettings {
  env: Record<string, string>;
  setupEnv: Record<string, string>;
  /** Relative to the repository. */
  files: string[];
  hooks: boolean;
  /** What its installs may reach beyond the package hosts. */
  hosts: string[];
  /** Longest first, so that a value that holds another is replaced whole. */
  secrets: string[];
  /** Those of them that are credentials, or too long for a file to hold by chance. */
  neverCommitted: string[];
  /** Whether commands have ever been given any. */
  givesSecrets: boolean;
}

const ASSIGNMENT = /^\s*(?:export +)?([^\s#=]+) *= *(?:"([^"\r\n]*)"|'([^'\r\n]*)'|(\S*))/gm;
const LARGEST_SETTINGS_FILE = 1024 * 1024;

export function repoEntry(source: string, config: Config, env: Env): Config['repos'][string] | undefined {
  const place = canonical(source, env);
  return Object.entries(config.repos).find(([key]) => canonical(key, env) === place)?.[1];
}

export function suppliedFiles(source: string, config: Config, env: Env): string[] {
  return (repoEntry(source, config, env)?.files ?? []).map((file) => insideRepository(source, file));
}

/** Refuses a wrong entry at once. What it returns needs the clone. */
export function findRepoSettings(
  source: string,
  config: Config,
  env: Env,
  { forModels = true } = {},
): (clone: Clone, base: string, otherCommits: string[]) => Promise<RepoSettings> {
  const entry = repoEntry(source, config, env);
  const variables = expandEnv(entry?.env ?? {}, config, env);
  const setupEnv = expandEnv(entry?.setupEnv ?? {}, config, env);
  const files = suppliedFiles(source, config, env);
  const keys = keyVariables(config).map((name): Variable => ['key', env[name]?.trim() ?? '']);
  const supplied = [
    ...Object.entries(variables),
    ...Object.entries(setupEnv),
    // A tool may print the token alone, without the text that the entry puts around it.
    ...[...JSON.stringify(entry ?? {}).matchAll(/\$\{env\.(\w+)\}/g)]
      .filter(([, name]) => SECRET_NAME.test(name!))
      .map(([, name]): Variable => [name!, env[name!] ?? '']),
    ...files.flatMap((file) => assignmentsIn(join(source, file))),
  ];
  return async (clone, base, otherCommits) => {
    const encrypted = forModels && !entry?.showEncrypted ? await valuesToHide(clone, [base, ...otherCommits]) : [];
    const given = [...supplied, ...encrypted];
    const secrets = await secretsAmong([...keys, ...given].filter(isWorthHiding), clone, base);
    // A supplied setting, such as a registry's address, may rightly end up in a lockfile.
    const neverCommitted = [
      ...given.filter(([name, value]) => SECRET_NAME.test(name) && value.length >= 8),
      ...encrypted.filter(([, value]) => value.length >= 20),
    ].flatMap(([, value]) => (secrets.includes(value) && !/[\n\r]/.test(value) ? value : []));
    // What a seat was shown outlasts the entry: the file may be edited, and a cancel does not read it.
    const mark = join(clone.gitDir, 'gave-secrets');
    if (!existsSync(mark) && given.some(([, value]) => secrets.includes(value))) await writeFile(mark, '');
    const givesSecrets = existsSync(mark);
    const { hooks = true, hosts = [] } = { ...entry };
    return { env: variables, setupEnv, files, hooks, hosts, secrets, neverCommitted, givesSecrets };
  };
}

export async function copySuppliedFiles(source: string, files: string[], dir: string): Promise<void> {
  for (const file of files) {
    if (!existsSync(join(source, file))) {
      throw new UsageError(
        `The repos entry for ${source} lists the file ${file}, which is not there. Create it, or take it off the list.`,
      );
    }
    await clearWay(dir, file);
    await cp(join(source, file), join(dir, file), { recursive: true, dereference: true });
  }
}

/** A link that a commit holds at or above the file would send the copy out of the workspace. */
async function clearWay(dir: string, file: string): Promise<void> {
  let path = dir;
  for (const step of file.split('/')) {
    path = join(path, step);
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) break;
  }
  await rm(path, { recursive: true, force: true });
}

function canonical(place: string, env: Env): string {
  if (isGitUrl(place)) return place.replace(/(\.git)?\/*$/, '');
  const path = resolve(place.replace(/^~(?=\/|$)/, () => env.HOME ?? homedir()));
  return existsSync(path) ? realpathSync(path) : path;
}

function insideRepository(source: string, file: string): string {
  if (isGitUrl(source)) {
    throw new UsageError(`repos: files are copied from a checkout, and ${file} is listed for a URL. Use env instead.`);
  }
  const path = relative(source, resolve(source, file));
  if (path === '' || isAbsolute(path) || /^(\.\.|\.git)(\/|$)/.test(path)) {
    throw new UsageError(`repos: ${file} is not a file of ${source}. List paths relative to the repository's top.`);
  }
  return path;
}

/** The `NAME=value` lines of a file such as `.env` or `.npmrc`. */
function assignmentsIn(file: string): Variable[] {
  const stats = existsSync(file) ? statSync(file) : undefined;
  if (!stats?.isFile() || stats.size > LARGEST_SETTINGS_FILE) return [];
  return [...readFileSync(file, 'utf8').matchAll(ASSIGNMENT)].map(([, name, double, single, bare]) => [
    name!,
    double ?? single ?? bare!,
  ]);
}
