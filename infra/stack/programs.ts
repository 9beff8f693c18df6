import { execFile } from 'node:child_process';
import { accessSync, constants, existsSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import type { Env } from '../../domain/config';
import { messageOf, UsageError } from '../../domain/errors';
import { Home } from '../home';
import { serverEnv, type StackOptions } from './daemon';
import { withLock } from './lock';

const run = promisify(execFile);

/** Folders with one entry for each installed version, and the way from an entry to its programs. */
const POSTGRES_PLACES = [
  { parent: '/usr/lib/postgresql', entry: /^\d/ },
  { parent: '/usr', entry: /^pgsql-/ },
  { parent: '/opt/homebrew/opt', entry: /^postgresql/ },
  { parent: '/usr/local/opt', entry: /^postgresql/ },
  { parent: '/Applications/Postgres.app/Contents/Versions', entry: /^\d/ },
];

/** The folder that holds `initdb` and `postgres`, of version `major` if one is given. Installs them if it must. */
export async function postgresBinaries(options: Partial<StackOptions> & { major?: string } = {}): Promise<string> {
  const { home = new Home(), env = process.env, progress, major } = options;
  for (const folder of installedPostgresFolders(env, home)) {
    if (major === undefined || (await majorOf(folder, env)) === major) return folder;
  }
  const installed = await installFromConda({ home, env, progress }, major ? `postgresql=${major}` : 'postgresql');
  if (installed) return installed;
  throw new UsageError(
    `${major ? `This home's database needs Postgres ${major}, which` : 'Postgres'} is not installed. Install it ` +
      '(apt install postgresql, brew install postgresql), or set SEPTET_DATABASE_URL to a server that you have.',
  );
}

/** The Temporal CLI, which holds the development server and its web UI. Installs it if it must. */
export async function temporalProgram(options: StackOptions): Promise<string> {
  const onPath = findOnPath('temporal', options.env);
  if (onPath) return onPath;
  const installed = await installFromConda(options, 'temporalio-cli');
  if (installed) return join(installed, 'temporal');
  throw new UsageError(
    'The Temporal CLI is not installed. Install it (brew install temporal, or https://docs.temporal.io/cli), ' +
      'or set TEMPORAL_ADDRESS to a server that you have.',
  );
}

function installedPostgresFolders(env: Env, home: Home): string[] {
  const onPath = findOnPath('initdb', env);
  const newestFirst = (a: string, b: string): number => b.localeCompare(a, 'en', { numeric: true });
  const known = POSTGRES_PLACES.filter(({ parent }) => existsSync(parent)).flatMap(({ parent, entry }) =>
    readdirSync(parent)
      .filter((name) => entry.test(name))
      .sort(newestFirst)
      .map((name) => join(parent, name, 'bin')),
  );
  const own = condaPrefix(home, 'postgresql');
  return [
    ...(onPath ? [dirname(realpathSync(onPath))] : []),
    ...known,
    ...(isInstalled(own) ? [join(own, 'bin')] : []),
  ].filter((folder) => isProgram(join(folder, 'initdb')) && isProgram(join(folder, 'postgres')));
}

async function majorOf(folder: string, env: Env): Promise<string | undefined> {
  const { stdout } = await run(join(folder, 'postgres'), ['--version'], { env: serverEnv(env) });
  return /\) (\d+)/.exec(stdout)?.[1];
}

/** Returns the package's `bin` folder in the home, or nothing if this machine has no conda client. */
async function installFromConda({ home, env, progress }: StackOptions, spec: string): Promise<string | undefined> {
  const prefix = condaPrefix(home, spec);
  if (isInstalled(prefix)) return join(prefix, 'bin');
  const client = findOnPath('micromamba', env) ?? findOnPath('mamba', env) ?? findOnPath('conda', env);
  if (!client) return undefined;
  await withLock(`${prefix}.lock`, async () => {
    if (isInstalled(prefix)) return;
    progress?.(`Installing ${spec} from conda-forge into ${prefix} (only once)`);
    rmSync(prefix, { recursive: true, force: true });
    const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '-c', 'conda-forge', spec];
    await run(client, args, { env }).catch((error: unknown) => {
      throw new UsageError(`Could not install ${spec}. Install it yourself, or try again.\n${messageOf(error)}`);
    });
    writeFileSync(join(prefix, '.installed'), '');
  });
  return join(prefix, 'bin');
}

function condaPrefix(home: Home, spec: string): string {
  return join(home.dir, 'programs', spec.replace('=', '-'));
}

function isInstalled(prefix: string): boolean {
  return existsSync(join(prefix, '.installed'));
}

function findOnPath(name: string, env: Env): string | undefined {
  const folders = env.PATH?.split(delimiter).filter(Boolean) ?? [];
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
