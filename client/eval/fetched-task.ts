import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../../domain/errors';
import type { EvalTask } from '../../infra/eval-tasks';
import { GitError } from '../../infra/git';
import { digest } from '../../infra/hash';
import type { Home } from '../../infra/home';
import { buildFolder } from '../../lib/workspace/files';
import { Source } from './source';

/** Gives a task that names a repository and its commits the folders that any other task has. */
export async function withFiles(task: EvalTask, home: Home): Promise<EvalTask> {
  const { source: named, text, test, timeout } = task;
  if (!named) return task;
  const name = digest(JSON.stringify([named, text, test, timeout]), 16);
  const dir = join(home.dir, 'evals', 'tasks', name);
  if (!existsSync(dir)) {
    const source = await Source.fetch(home, named.repo, [named.commit, named.solution]);
    await buildFolder(dir, async (draft) => {
      await source.copy(await source.snapshot(named.commit, { gate: named.gate }), ['.'], join(draft, 'repo'));
      await source.copy(named.solution, named.hidden, join(draft, 'hidden')).catch((error: unknown) => {
        throw error instanceof GitError ? new UsageError(`The task ${task.name} is malformed: ${error.stderr}`) : error;
      });
      for (const file of ['task.md', 'task.yaml']) cpSync(join(task.dir, file), join(draft, file));
    });
  }
  return { ...task, dir };
}
