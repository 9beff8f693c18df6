import { existsSync } from 'node:fs';
import { Config, type Env } from '../../domain/config';
import { unlessFails, UsageError } from '../../domain/errors';
import type { Hold } from '../../domain/run/hold';
import type { RunEvent } from '../../domain/run/journal';
import type { RunRecord } from '../../domain/run/record';
import { loadConfig } from '../../infra/config';
import type { Home } from '../../infra/home';
import { keyed } from '../../infra/store/journal';
import type { StoredRun } from '../../infra/store/runs';
import type { Store } from '../../infra/store/store';
import type { Gateway } from '../../lib/gateway/types';
import { withoutLeave } from '../../lib/sandbox/sandbox';
import type { WorkArea } from '../../lib/workspace/types';
import { openWorkArea } from '../../lib/workspace/work-area';
import { restoreCommits } from './bundles';
import type { Stopwatch } from './stopwatch';

/** What a worker brings to every run. */
export interface WorkerServices {
  store: Store;
  home: Home;
  env: Env;
  /** The file that the worker itself was started with. */
  configFile?: string;
  gateway: Gateway;
}

/** Names a step of a run. Events are stored under its key, so a retry adds none twice. */
export interface ActivityCall {
  runId: string;
  key: string;
  hold: Hold;
}

export interface Attempt extends WorkerServices, ActivityCall {
  signal: AbortSignal;
}

/** A run as one attempt at a step finds it. */
export interface RunContext extends Attempt {
  run: StoredRun;
  record: RunRecord;
  config: Config;
  area: WorkArea;
  stopwatch: Stopwatch;
}

export async function openRun(
  host: WorkerServices,
  attempt: ActivityCall & Pick<RunContext, 'signal' | 'stopwatch'>,
  configFor = configOf,
): Promise<RunContext> {
  const { store, home, env } = host;
  const [run, record] = await Promise.all([storedRun(store, attempt.runId), store.record(attempt.runId)]);
  const config = withoutSecrets(withLeaveOnly(configFor(host, run), record, home.id), record);
  const dir = home.runDir(run.runId);
  const area = await openWorkArea({
    dir,
    source: run.repo,
    commit: run.from,
    otherCommits: record.review ? [record.review.commit] : record.lineage?.needs,
    byOutsider: hasOutsidersCode(record),
    task: run.task,
    author: run.author,
    config,
    env,
    home,
    signal: attempt.signal,
  });
  await restoreCommits({ store, area, runId: run.runId });
  return { ...host, ...attempt, run, record, config, area };
}

/** A step's commands get `auto`, which does without a sandbox, only where the person has said that they may. */
export function withLeaveOnly(config: Config, { questions }: RunRecord, hostId: string): Config {
  if (questions.unconfinedOn.includes(hostId)) return config;
  return { ...config, sandbox: { ...config.sandbox, mode: withoutLeave(config.sandbox.mode) } };
}

export async function storedRun(store: Store, runId: string): Promise<StoredRun> {
  const run = await store.runs.get(runId);
  if (run) return run;
  throw new UsageError(`This worker's database has no run ${runId}. Give all workers the same SEPTET_DATABASE_URL.`);
}

/**
 * Read again for every step, so that `resume` finds a mended file. A fleet's worker that lacks the file that the run
 * was started with uses its own.
 */
export function configOf({ home, env, configFile }: Omit<WorkerServices, 'gateway'>, run: StoredRun): Config {
  if (!existsSync(run.configFile ?? home.configFile)) {
    const own = loadConfig({ file: configFile && existsSync(configFile) ? configFile : undefined, home, env });
    if (own.fleet) return own;
  }
  return loadConfig({ file: run.configFile, home, env });
}

/** A file that is broken just now parks the run at its next step, with the reason. Until then the defaults serve. */
export async function configOrDefaults(host: WorkerServices, runId: string): Promise<Config> {
  const run = await storedRun(host.store, runId);
  return unlessFails(() => configOf(host, run)) ?? Config.parse({});
}

export async function appendEvents({ store, runId, key, hold }: Attempt, ...events: RunEvent[]): Promise<void> {
  await store.journal.append(runId, keyed(key, events), hold);
}

/** An outsider's code runs in the review of their pull request, and in every run that goes on from that. */
function hasOutsidersCode({ review, lineage }: RunRecord): boolean {
  return Boolean(review?.outsider) || Boolean(lineage?.outsider);
}

function withoutSecrets(config: Config, record: RunRecord): Config {
  if (!hasOutsidersCode(record)) return config;
  const repos = Object.entries(config.repos).map(([name, entry]) => [
    name,
    { ...entry, env: {}, setupEnv: {}, files: [] },
  ]);
  return { ...config, repos: Object.fromEntries(repos) as Config['repos'] };
}
