// Which question of a run this home printed last, so that a later command answers the one that the person read.
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RunView } from '../../domain/run/run-view';
import { Home } from '../../infra/home';
import { saveFile } from '../../infra/save-file';

function folder(): string {
  return join(new Home().dir, 'shown');
}

export function rememberShown({ runId, question }: RunView): void {
  if (!question) return;
  mkdirSync(folder(), { recursive: true, mode: 0o700 });
  saveFile(join(folder(), runId), question.id);
}

export function lastShown(runId: string): string | undefined {
  const file = join(folder(), runId);
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
}
