// Which question of a run this home printed last, so that a later command answers the one that the person read.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type { RunView } from '../../domain/run/run-view';
import { Home } from '../../infra/home';
import { saveFile } from '../../infra/save-file';

export function rememberShown({ runId, question }: RunView): void {
  if (!question) return;
  const file = new Home().shownFile(runId);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  saveFile(file, question.id);
}

export function lastShown(runId: string): string | undefined {
  const file = new Home().shownFile(runId);
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}
