import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Config } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { hasEnded, type RunView } from '../../domain/run/run-view';
import { layOver, type EvalTask } from '../../infra/eval-tasks';
import { startRepository } from '../../infra/git';
import { readRecord, saveFile } from '../../infra/save-file';
import type { Connections } from '../connections';
import { cancelRun, sendSignal } from '../control';
import { poll, viewOf } from '../runs';
import { startRun } from '../start';
import { passesHiddenTests } from './hidden-tests';
import { Score, type LineUp } from './scoreboard';

export interface Trial<Task> {
  connections: Connections;
  config: Config;
  task: Task;
  signal: AbortSignal;
}

/** A trial's run. It has no score until that has settled. */
export interface Entry<Result> {
  runId: string;
  score?: Result;
}

/** The task's visible files as a repository. The hidden tests never enter it. */
export async function repositoryOf(task: EvalTask, dir: string): Promise<string> {
  const repo = join(dir, 'repo');
  if (existsSync(repo)) return repo;
  const draft = `${repo}.new`;
  rmSync(draft, { recursive: true, force: true });
  layOver(task, 'repo', draft);
  await startRepository(draft, 'Start');
  renameSync(draft, repo);
  return repo;
}

/** Scores one line-up on one task, or carries on with the run that was left. Returns no score when it is stopped. */
export async function runTrial(trial: Trial<EvalTask>, dir: string, lineUp: LineUp): Promise<Entry<Score>> {
  const { connections, task } = trial;
  const file = join(dir, `${lineUp}.json`);
  const known = readEntry(file, Score);
  if (known?.score) return known;

  const repo = await repositoryOf(task, dir);
  const options = { task: task.text, repo, approvePlan: true };
  const { runId } = known ?? (await startRun(connections, options, { solo: lineUp === 'solo' }));
  return scoreRun(trial, { runId, file }, (view) => scoreOf(view, trial));
}

export function readEntry<Result>(file: string, score: z.ZodType<Result>): Entry<Result> | undefined {
  return z.object({ runId: z.string(), score: score.optional() }).optional().parse(readRecord(file));
}

/** Waits for the run and scores it, and keeps its entry in `file`. */
export async function scoreRun<Result>(
  { connections, task, signal }: Trial<{ name: string }>,
  { runId, file }: { runId: string; file: string },
  judge: (view: RunView) => Promise<Result>,
): Promise<Entry<Result>> {
  saveFile(file, JSON.stringify({ runId }));
  const view = await untilSettled(connections, { runId, name: task.name }, signal);
  const score = view && (await judge(view));
  if (!score || signal.aborted) return { runId };
  saveFile(file, JSON.stringify({ runId, score }));
  if (view.question) await cancelRun(connections, runId);
  return { runId, score };
}

/** The run once it has ended or asks a question. Undefined when the command is stopped first. */
async function untilSettled(
  connections: Connections,
  { runId, name }: { runId: string; name: string },
  signal: AbortSignal,
): Promise<RunView | undefined> {
  if (waitsForTheMachine(await viewOf(connections, runId))) await sendSignal(connections, runId, 'resume', {});
  for await (const view of poll(connections, runId, signal)) {
    if (waitsForTheMachine(view)) {
      throw new UsageError(
        `The run ${runId} of ${name} is parked. Mend this, then run the command again:\n${view.question?.body}`,
      );
    }
    if (hasEnded(view.status) || view.question) return view;
  }
  return undefined;
}

export function spentOn({ question, usd, time }: RunView): Omit<Score, 'result'> {
  return { questions: question ? 1 : 0, usd, seconds: Math.round((time.work + time.providers) / 1000) };
}

/** A bad key, a full disk or a broken sandbox says nothing about the team, so it is not scored. */
function waitsForTheMachine({ status, question }: RunView): boolean {
  return status === 'parked' || question?.kind === 'sandbox';
}

async function scoreOf(view: RunView, { connections: { home, env }, config, task }: Trial<EvalTask>): Promise<Score> {
  const { status, question, repo, commit } = view;
  const spent = spentOn(view);
  if (status !== 'delivered' || !commit) return { ...spent, result: question ? 'asked' : 'unfinished' };
  const passes = await passesHiddenTests({ task, repo, commit, config, env, home });
  return { ...spent, result: passes ? 'solved' : 'wrong' };
}
