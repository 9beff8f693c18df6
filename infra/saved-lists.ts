import { statSync } from 'node:fs';
import { join } from 'node:path';
import { unlessFails } from '../domain/errors';
import type { ModelList } from '../domain/models/catalogue';
import { LiveList, modelsIn } from '../domain/models/live-list';
import { digest } from './hash';
import type { Home } from './home';
import { readRecord, saveRecord } from './save-file';

export interface SavedList {
  models: ModelList;
  /** Unix milliseconds. */
  readAt: number;
}

/** The model list that was last read from this address. A file that is damaged counts as none. */
export function savedList(home: Home, baseUrl: string): SavedList | undefined {
  const file = fileFor(home, baseUrl);
  return unlessFails(() => ({ models: modelsIn(LiveList.parse(readRecord(file))), readAt: statSync(file).mtimeMs }));
}

export function saveList(home: Home, baseUrl: string, list: LiveList): void {
  // It only spares a request, so a home that cannot be written to stops nothing.
  unlessFails(() => saveRecord(fileFor(home, baseUrl), list));
}

function fileFor(home: Home, baseUrl: string): string {
  return join(home.dir, 'models', `${digest(baseUrl, 16)}.json`);
}
