// Which question of a run this home printed last, so that a later command answers the one that the person read.
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunView } from '../../domain/run-view';
import { Home } from '../../infra/home';

function folder(): string {
  return join(new Home().dir, 'shown');
}

export function rememberShown({ runId, question }: RunView): void {
  if (!question) return;
  const draft = join(folder(), `${runId}.${process.pid}`);
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  writeFileSync(draft, question.id);
  renameSync(draft, join(folder(), runId));
}

export function lastShown(runId: string): string | undefined {
  const file = join(folder(), runId);
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}
