import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { confirmedFindings } from '../../domain/review/outcome';
import type { RunView } from '../../domain/run/run-view';
import type { ReviewTask } from '../../infra/eval-tasks';
import { git } from '../../infra/git';
import { digest } from '../../infra/hash';
import { startReview } from '../review/start';
import { passesOn } from './hidden-tests';
import { Spent } from './scoreboard';
import { Source } from './source';
import { readEntry, scoreRun, spentOn, type Entry, type Trial } from './trial';

const ReviewScore = z.object({
  /** False if it stopped to ask, or failed. */
  finished: z.boolean(),
  /** Those that the Skeptic confirmed. `known` says that the fix of the known bug is what makes its command pass. */
  findings: z.array(z.object({ id: z.string(), title: z.string(), severity: z.string(), known: z.boolean() })),
  ...Spent.shape,
});
export type ReviewScore = z.infer<typeof ReviewScore>;

/** Reviews one commit and scores that, or carries on with the run that was left. Returns no score when it is stopped. */
export async function runReviewTrial(trial: Trial<ReviewTask>): Promise<Entry<ReviewScore>> {
  const { connections, config, task } = trial;
  const name = digest(JSON.stringify([config, task]), 16);
  const dir = join(connections.home.dir, 'evals', name);
  const file = join(dir, 'review.json');
  const known = readEntry(file, ReviewScore);
  if (known?.score) return known;

  const source = await Source.fetch(connections.home, task.repo, [task.commit, task.base, task.bug?.fix]);
  const start = async (): Promise<{ runId: string }> =>
    startReview(connections, { repo: await repositoryOf(task, source, dir), target: 'change', base: 'main' });
  const { runId } = known ?? (await start());
  return scoreRun(trial, { runId, file }, (view) => scoreOf(view, source, trial));
}

/** Two commits, with no history before or after them, and no id or name to look up. */
async function repositoryOf(
  { commit, base = `${commit}^`, gate }: ReviewTask,
  source: Source,
  dir: string,
): Promise<string> {
  const main = await source.snapshot(base, { gate });
  const change = await source.snapshot(commit, { gate, parent: main });
  const cwd = join(dir, 'repo');
  mkdirSync(cwd, { recursive: true });
  await git(['init', '--quiet', '--bare', '--template=', '--initial-branch=main'], { cwd });
  await git(['fetch', '--quiet', '--no-tags', source.dir, `${main}:refs/heads/main`, `${change}:refs/heads/change`], {
    cwd,
  });
  return cwd;
}

async function scoreOf(
  view: RunView,
  source: Source,
  { connections, config, task }: Trial<ReviewTask>,
): Promise<ReviewScore> {
  const { home, env } = connections;
  const passes = async (commit: string, command: string): Promise<boolean> =>
    passesOn(
      { repo: source.dir, commit: await source.snapshot(commit, { gate: task.gate }), config, env, home },
      command,
    );
  const finished = view.status === 'reviewed';
  const fix = task.bug?.fix;
  const findings: ReviewScore['findings'] = [];
  for (const { id, title, severity, reproduction: ran } of finished ? confirmedFindings(view.findings) : []) {
    const known =
      !!fix &&
      !!ran &&
      ran.exitCode !== 0 &&
      (await passes(fix, ran.command)) &&
      !(await passes(`${fix}^`, ran.command));
    findings.push({ id, title, severity, known });
  }
  return { finished, findings, ...spentOn(view) };
}
