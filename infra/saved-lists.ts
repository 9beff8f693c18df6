import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ModelList } from '../domain/models/catalogue';
import { LiveList, modelsIn } from '../domain/models/live-list';
import type { Home } from './home';
import { saveFile } from './save-file';

export interface SavedList {
  models: ModelList;
  /** Unix milliseconds. */
  readAt: number;
}

/** The model list that was last read from this address. A file that is damaged counts as none. */
export function savedList(home: Home, baseUrl: string): SavedList | undefined {
  try {
    const file = fileFor(home, baseUrl);
    return { models: modelsIn(LiveList.parse(JSON.parse(readFileSync(file, 'utf8')))), readAt: statSync(file).mtimeMs };
  } catch {
    return undefined;
  }
}

export function saveList(home: Home, baseUrl: string, list: LiveList): void {
  try {
    const file = fileFor(home, baseUrl);
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    saveFile(file, JSON.stringify(list));
  } catch {
    // It only spares a request, so a home that cannot be written to stops nothing.
  }
}

function fileFor(home: Home, baseUrl: string): string {
  return join(home.dir, 'models', `${createHash('sha256').update(baseUrl).digest('hex').slice(0, 16)}.json`);
}
