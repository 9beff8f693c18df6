import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Config, Env } from '../../domain/config';
import { layOver, type EvalTask } from '../../infra/eval-tasks';
import type { Home } from '../../infra/home';
import { gateCommands } from '../../lib/gate/commands';
import { withoutLeave } from '../../lib/sandbox/sandbox';
import type { Workspace } from '../../lib/workspace/types';
import { openWorkArea, removeWorkArea } from '../../lib/workspace/work-area';

const COMMAND_TIMEOUT_MS = 5 * 60_000;

export interface Trial {
  task: EvalTask;
  repo: string;
  commit: string;
  config: Config;
  env: Env;
  home: Home;
}

/** Runs a task's hidden tests on a commit, in the sandbox, since a model wrote the code that they call. */
export function passesHiddenTests(trial: Trial): Promise<boolean> {
  return inWorkspace(trial, async (workspace) => {
    const HIDDEN = join(workspace.scratchDir, 'hidden');
    layOver(trial.task, 'hidden', HIDDEN);
    const sandbox = await workspace.sandbox();
    // Copied from within, so that a link in the commit cannot lead the copy out of the workspace.
    const command = `cp -Rf "$HIDDEN/." . || exit\n${trial.task.test}`;
    const { ending, exitCode } = await sandbox.run({ command, env: { HIDDEN }, timeoutMs: trial.task.timeout });
    return ending === 'exited' && exitCode === 0;
  });
}

/** Runs a finding's command on another commit than the one that was reviewed. */
export function passesOn(place: Omit<Trial, 'task'>, command: string): Promise<boolean> {
  const run = async (workspace: Workspace): Promise<boolean> => {
    const { ending, exitCode } = await (await workspace.sandbox()).run({ command, timeoutMs: COMMAND_TIMEOUT_MS });
    return ending === 'exited' && exitCode === 0;
  };
  return inWorkspace(place, run, { built: true });
}

/** Tries it as a seat would: the sandbox shows system and toolchain folders, and the tasks may lie in one. */
export function reachOfSeats(trial: Trial): Promise<'sealed' | 'visible' | 'unconfined'> {
  return inWorkspace(trial, async (workspace) => {
    const sandbox = await workspace.sandbox();
    if (!sandbox.confined) return 'unconfined';
    const env = { HIDDEN: join(trial.task.dir, 'hidden') };
    const { exitCode } = await sandbox.run({
      command: 'ls "$HIDDEN" >/dev/null 2>&1 || exit 1',
      env,
      timeoutMs: 60_000,
    });
    return exitCode === 1 ? 'sealed' : 'visible';
  });
}

async function inWorkspace<T>(
  { repo, commit, config, env, home }: Omit<Trial, 'task'>,
  work: (workspace: Workspace) => Promise<T>,
  { built = false } = {},
): Promise<T> {
  const dir = join(home.dir, 'gates', randomUUID().slice(0, 8));
  try {
    const sandbox = { ...config.sandbox, mode: withoutLeave(config.sandbox.mode) };
    const area = await openWorkArea({
      dir,
      source: repo,
      commit,
      config: { ...config, sandbox },
      env,
      home,
      endsWithCaller: true,
    });
    const commands = await gateCommands(area, commit);
    return await work(await area.openWorkspace({ name: 'hidden', commit, commands, epoch: 1, built }));
  } finally {
    await removeWorkArea(dir);
  }
}
