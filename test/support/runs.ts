// Whole runs on a real stack, driven through the client library, with a scripted team.
import { mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client, WorkflowHandle } from '@temporalio/client';
import { Septet, type StartOptions } from '../../client';
import { type Question } from '../../domain/questions/questions';
import { hasEnded, type RunView } from '../../domain/run/run-view';
import { connectTemporal } from '../../infra/temporal';
import type { Dialect } from './providers';
import { type Files, makeRepo, type TestRepo } from './repo';
import { onSharedServers, withSharedWorker } from './shared-servers';
import { createHome, startStack, type TestStack } from './stack';
import { PROJECT, type Script, startTeam, type Team } from './team';

export interface RunOptions {
  script?: Script;
  dialect?: Dialect;
  /** The repository's files; `null` for one with no commits. */
  files?: Files | null;
  task?: string;
  attach?: StartOptions['attach'];
  /** Laid over the team's configuration. */
  config?: object | ((team: Team, repo: TestRepo) => object);
  env?: Record<string, string | undefined>;
  /** Default: true. */
  approvePlan?: boolean;
}

export interface TestRun {
  runId: string;
  septet: Septet;
  team: Team;
  repo: TestRepo;
  /** The environment of `septet`. Change it to correct a key. */
  env: Record<string, string | undefined>;
  handle: WorkflowHandle;
  /** Writes the configuration file again, with this laid over the team's. */
  configure(config: object): void;
  /** Fails at once if the run ends first. */
  until(holds: (view: RunView) => unknown): Promise<RunView>;
  /** The next question that this has not returned before. */
  question(): Promise<Question>;
  /** Fails at once if the run asks something new, or ends in another way. */
  delivered(): Promise<RunView>;
}

export interface Rig {
  stack: TestStack;
  temporal: Client;
  start(options?: RunOptions): Promise<TestRun>;
  stop(): Promise<void>;
}

/** A rig with servers of its own, unless it is given a stack. */
export async function startRig(given?: TestStack): Promise<Rig> {
  const stack = given ?? (await startStack());
  const temporal = await connectTemporal(stack.servers);
  const closers: (() => Promise<unknown>)[] = [];

  async function start({
    script,
    dialect,
    files = PROJECT,
    task = 'Add the parts.',
    approvePlan = true,
    ...options
  }: RunOptions = {}) {
    const dir = mkdtempSync(join(dirname(stack.home.dir), 'run-'));
    const team = await startTeam(script, dialect);
    const repo = makeRepo(files ?? undefined, join(dir, 'repo'));
    const config = join(dir, 'config.yaml');
    const configure = (extra: object = {}) => writeFileSync(config, JSON.stringify({ ...team.config, ...extra }));
    configure(typeof options.config === 'function' ? options.config(team, repo) : options.config);
    const env = { ...stack.env, ...team.env, ...options.env };
    const septet = new Septet({ home: stack.home.dir, config, env });
    closers.push(
      () => septet.close(),
      () => team.provider.close(),
    );
    const { runId } = await septet.start({ task, attach: options.attach, repo: repo.dir, approvePlan });
    return {
      runId,
      septet,
      team,
      repo,
      env,
      configure,
      handle: temporal.workflow.getHandle(runId),
      ...waiting(septet, runId),
    };
  }

  async function stop() {
    await Promise.all([temporal.connection.close(), ...closers.map((close) => close())]);
    await stack.stop();
  }
  return { stack, temporal, start, stop };
}

export function waiting(septet: Septet, runId: string): Pick<TestRun, 'until' | 'question' | 'delivered'> {
  const seen = new Set<string>();
  const isNew = (view: RunView) => view.question && !seen.has(view.question.id);
  const until: TestRun['until'] = async (holds) => {
    const deadline = Date.now() + 170_000;
    // Each look reads the whole run, so they come less often the longer the wait is.
    for (let pause = 40; ; await sleep((pause = Math.min(pause * 1.5, 400)))) {
      const view = await septet.status(runId);
      if (holds(view)) return view;
      if (hasEnded(view.status) || Date.now() > deadline) {
        const { status, phase, question, assignments } = view;
        throw new Error(
          `The run did not get there: ${JSON.stringify({ status, phase, question, last: assignments.at(-1) })}`,
        );
      }
    }
  };
  return {
    until,
    async question() {
      const question = (await until(isNew)).question!;
      seen.add(question.id);
      return question;
    },
    async delivered() {
      const view = await until((now) => now.status === 'delivered' || isNew(now));
      if (view.question) throw new Error(`The run asks: ${view.question.title}\n${view.question.body}`);
      return view;
    },
  };
}

/** Starting npm would take most of each gate's time. */
const WITHOUT_NPM = { 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] };

const STACKS = {
  /** The quickest. For a suite that touches only its own runs, names each by its id, and sets no variable that the worker reads. */
  'shared worker': withSharedWorker,
  /** With a database of its own too. */
  'own worker': () => onSharedServers(createHome()),
  /** For a suite that stops a server. */
  'own servers': () => startStack(),
};

/** A rig for the tests of one file. */
export function useRig(kind: keyof typeof STACKS = 'own worker'): Pick<Rig, 'start'> & { readonly now: Rig } {
  let now: Rig;
  beforeAll(async () => void (now = await startRig(await STACKS[kind]())));
  afterAll(() => now?.stop());
  return {
    start: (options) => now.start({ files: WITHOUT_NPM, ...options }),
    get now() {
      return now;
    },
  };
}

/** A promise to hold a scripted model at, and the way to let it go on. */
export function latch(): { opened: Promise<void>; open(): void } {
  let open!: () => void;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}
