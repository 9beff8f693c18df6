import { execFile } from 'node:child_process';
import { constants, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { mcpToolsets, type Config, type McpToolset } from '../../../domain/config';
import { messageOf, unlessFails } from '../../../domain/errors';
import { rosterOf } from '../../../domain/models/roster';
import { formTeam } from '../../../domain/models/team';
import { checkKeys } from '../../../domain/models/team-check';
import { commandVariables, referencedVariables, secretVariables } from '../../../domain/variables';
import { askGit, git } from '../../../infra/git';
import { canAccess } from '../../../infra/path-search';
import { ensureDatabase, postgresBinaries, type StackOptions, stackPids, withoutPassword } from '../../../infra/stack';
import { Daemon } from '../../../infra/stack/daemon';
import { refuseIfOpen } from '../../../infra/stack/other-users';
import { temporalProgram } from '../../../infra/stack/programs';
import { selectedTemporal } from '../../../infra/stack/servers';
import { whyTemporalIsOpen } from '../../../infra/stack/temporal-server';
import { checkTemporal } from '../../../infra/temporal';
import { findBackend, NoSandbox } from '../../../lib/sandbox/confinement/find';
import { detectGate } from './detect-gate';

export interface Check {
  name: string;
  /** With a `warning`, runs work but lack something. */
  status: 'ok' | 'warning' | 'failed';
  /** What was found and, unless all is well, what mends it. */
  detail: string;
}

type Setting = StackOptions & { config: Config };
type Finding = Omit<Check, 'name'>;

/** The first to honour GIT_CONFIG_GLOBAL, which keeps the person's settings out of a run's clone. */
const OLDEST_GIT = '2.32';

const ok = (detail: string): Finding => ({ status: 'ok', detail });
const warning = (detail: string): Finding => ({ status: 'warning', detail });
const failed = (detail: string): Finding => ({ status: 'failed', detail });
const install = (name: string): string =>
  process.platform === 'darwin' ? `brew install ${name}` : `sudo apt install ${name}`;

/** Leaves no server running, and calls no model. A check that throws has failed, and its error names the next step. */
export async function runChecks(setting: Setting): Promise<Check[]> {
  const inRepository = await askGit(['rev-parse', '--git-dir'], { cwd: process.cwd() }).catch(() => undefined);
  const checks = {
    git: checkGit,
    home,
    temporal,
    postgres,
    privacy,
    sandbox,
    keys,
    independence,
    variables,
    ...(inRepository && { toolchains }),
    ...Object.fromEntries(
      mcpToolsets(setting.config).map((server) => [`mcp ${server.name}`, () => mcp(server, setting)]),
    ),
  };
  return Promise.all(
    Object.entries(checks).map(async ([name, check]) => {
      try {
        return { name, ...(await check(setting)) };
      } catch (error) {
        return { name, ...failed(messageOf(error)) };
      }
    }),
  );
}

async function checkGit(): Promise<Finding> {
  const version = /\d+(\.\d+)+/.exec(await git(['--version']).catch(() => ''))?.[0];
  if (version && version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0) return ok(version);
  return failed(`Septet needs git ${OLDEST_GIT} or later, and found ${version ?? 'none'}. Run: ${install('git')}`);
}

function home({ home: { dir } }: Setting): Finding {
  let nearest = dir;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (canAccess(`${nearest}/.`, constants.W_OK)) return ok(dir);
  return failed(`${nearest} is not a folder that you can write to. Set SEPTET_HOME to one that is.`);
}

async function temporal(setting: Setting): Promise<Finding> {
  const selected = await selectedTemporal(setting.env);
  if (!selected) return privateServer('temporal', await temporalProgram(setting), setting);
  await checkTemporal(selected);
  return ok(`${selected.address} answers, and has the namespace ${selected.namespace}`);
}

async function postgres(setting: Setting): Promise<Finding> {
  if (setting.env.SEPTET_DATABASE_URL?.trim()) return ok(`${withoutPassword(await ensureDatabase(setting))} answers`);
  const versionFile = join(new Daemon(setting.home, 'postgres').dir, 'data', 'PG_VERSION');
  const major = existsSync(versionFile) ? readFileSync(versionFile, 'utf8').trim() : undefined;
  return privateServer('postgres', join(await postgresBinaries({ ...setting, major }), 'postgres'), setting);
}

async function privateServer(name: 'temporal' | 'postgres', program: string, setting: Setting): Promise<Finding> {
  const pid = stackPids(setting.home)[name];
  if (pid) return ok(`the private server is running (pid ${pid})`);
  try {
    await promisify(execFile)(program, ['--version'], { timeout: 30_000 });
    return ok(`${program} starts with the first run`);
  } catch (error) {
    return failed(`${program} does not run. Install it again. ${messageOf(error)}`);
  }
}

async function privacy(setting: Setting): Promise<Finding> {
  const isPrivate = !(await selectedTemporal(setting.env));
  const open = isPrivate ? await whyTemporalIsOpen(setting) : undefined;
  refuseIfOpen(setting, open);
  if (open) return warning(`Temporal's ports are open to this machine, whose other users are none or trusted. ${open}`);
  return ok(isPrivate ? 'only your user can reach your runs' : 'the selected Temporal decides who reaches your runs');
}

async function sandbox(setting: Setting): Promise<Finding> {
  const { mode, network } = setting.config.sandbox;
  if (mode === 'off') return warning('Commands run unconfined. To confine them, set sandbox.mode to auto.');
  const backend = await findBackend('required', setting).catch((error: unknown) => {
    if (mode === 'auto' && error instanceof NoSandbox) return error;
    throw error;
  });
  if (backend instanceof NoSandbox) {
    return warning(`No sandbox works here, so each run asks before it goes unconfined. ${backend.problem}`);
  }
  if (network === 'host')
    return warning('Commands can reach Temporal and the internet. To stop that, set sandbox.network to none.');
  return ok(`commands run in ${backend?.name}, which has passed its trial; installs reach only package hosts`);
}

async function toolchains(setting: Setting): Promise<Finding> {
  const { repo, commands, programs, warnings } = await detectGate(process.cwd(), setting);
  if (programs.missing.length > 0) {
    return failed(`${repo} needs ${programs.missing.join(', ')}. Install what is missing, and put it on the PATH.`);
  }
  if (warnings.length > 0) return warning(warnings.join('\n'));
  if (!commands.test) return ok(`no test command was found in ${repo}, so the Architect will work one out`);
  return ok(
    `${repo} is tested with ${commands.test}${programs.found.length > 0 ? `; found ${programs.found.join(', ')}` : ''}`,
  );
}

function keys({ config, env }: Setting): Finding {
  const roster = rosterOf(config, env, config.independence);
  checkKeys(config, roster);
  const unset = roster.flatMap(({ name, missingKey }) => (missingKey ? `Set ${missingKey} to use ${name}.` : []));
  return unset.length > 0 ? warning(unset.join('\n')) : ok('every model has the key that it needs');
}

function independence(setting: Setting): Finding {
  const { config, env } = setting;
  if (!unlessFails(() => keys(setting))) return warning('Not checked until the keys are set.');
  const { warnings } = formTeam(config, env);
  return warnings.length > 0 ? warning(warnings.join('\n')) : ok('no lab judges its own work');
}

function variables({ config, env }: Setting): Finding {
  const names = referencedVariables(config);
  const empty = names.flatMap((name) => {
    if (secretVariables(config).includes(name) && commandVariables(config).includes(name))
      return `\${env.${name}} stays empty, since no command gets a provider's key or a forge's token. Remove it.`;
    return env[name] === undefined ? `\${env.${name}} is empty. Set ${name}.` : [];
  });
  return empty.length > 0
    ? warning(empty.join('\n'))
    : ok(names.length > 0 ? `${names.join(', ')} set` : 'the configuration refers to none');
}

async function mcp(toolset: McpToolset, { config, env }: Setting): Promise<Finding> {
  const { McpServer } = await import('../../../lib/tools/mcp/server');
  const { routeBy } = await import('../../../lib/gateway/proxy');
  const server = new McpServer(toolset, { config, env, route: routeBy(env) });
  const tools = await server.listTools(new AbortController().signal).finally(() => server.close());
  return ok(`answers, with ${tools.length} tools for ${toolset.seats.join(', ')}`);
}
