import { existsSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import { hasEnded, type RunView } from '../../domain/run/run-view';
import { layOver, type EvalTask } from '../../infra/eval-tasks';
import { startRepository } from '../../infra/git';
import type { Connections } from '../connections';
import { cancelRun, sendSignal } from '../control';
import { poll, viewOf } from '../runs';
import { startRun } from '../start';
import type { LineUp, Score, TaskSheet } from './scoreboard';

export interface Trial {
  connections: Connections;
  task: EvalTask;
  sheet: TaskSheet;
  lineUp: LineUp;
  signal: AbortSignal;
  passesHiddenTests(repo: string, commit: string): Promise<boolean>;
}

/** The task's visible files as a repository. The hidden tests never enter it. */
export async function repositoryOf(task: EvalTask, sheet: TaskSheet): Promise<string> {
  const repo = join(sheet.dir, 'repo');
  if (existsSync(repo)) return repo;
  const draft = `${repo}.new`;
  rmSync(draft, { recursive: true, force: true });
  layOver(task, 'repo', draft);
  await startRepository(draft, 'Start');
  renameSync(draft, repo);
  return repo;
}

/** Scores one line-up on one task, or carries on with the run that was left. Returns no score when it is stopped. */
export async function runTrial(trial: Trial): Promise<{ runId: string; score?: Score }> {
  const { connections, task, sheet, lineUp, signal } = trial;
  const known = sheet.read(lineUp);
  if (known?.score) return known;

  const repo = await repositoryOf(task, sheet);
  const options = { task: task.text, repo, approvePlan: true };
  const { runId } = known ?? (await startRun(connections, options, { solo: lineUp === 'solo' }));
  sheet.write(lineUp, { runId });
  const view = await untilSettled(connections, { runId, name: task.name }, signal);
  const score = view && (await scoreOf(view, trial));
  if (!score || signal.aborted) return { runId };
  sheet.write(lineUp, { runId, score });
  if (view.question) await cancelRun(connections, runId);
  return { runId, score };
}

/** The run once it has ended or asks a question. Undefined when the command is stopped first. */
export async function untilSettled(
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

async function scoreOf(view: RunView, { passesHiddenTests }: Trial): Promise<Score> {
  const { status, question, repo, commit } = view;
  const spent = spentOn(view);
  if (status !== 'delivered' || !commit) return { ...spent, result: question ? 'asked' : 'unfinished' };
  return { ...spent, result: (await passesHiddenTests(repo, commit)) ? 'solved' : 'wrong' };
}
