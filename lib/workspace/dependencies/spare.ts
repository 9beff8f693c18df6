// Where there are no layers, copying a large install takes seconds. So a copy that the gate left untouched is kept.
import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readRecord } from '../../../infra/save-file';
import { buildFolder, removeFolder } from '../files';
import { hasFolder, listing, pathIn, type Place } from './place';

export const SPARE = 'spare';
/** What tools keep inside node_modules as they run. */
const TOOL_CACHE = /^\.(cache|vite.*|tmp)$/;

/** What a workspace was given. Anything in it that changed later than this record's file has been tampered with. */
interface Loan {
  entryDir: string;
  parts: { part: string; inode: number; names: string[] }[];
}

const loanFile = (place: Place): string => join(place.stateDir, 'loan.json');

export async function recordLoan(entryDir: string, place: Place, copies: string[]): Promise<void> {
  const parts = copies
    .filter((part) => hasFolder(place, part))
    .map((part) => ({ part, inode: lstatSync(pathIn(place, part)).ino, names: readdirSync(pathIn(place, part)) }));
  await writeFile(loanFile(place), JSON.stringify({ entryDir, parts } satisfies Loan));
}

/** The entry that the workspace's dependencies came from, or went to. */
export function lenderOf(place: Place): string | undefined {
  return readRecord<Loan>(loanFile(place))?.entryDir;
}

/** For a workspace whose commands have ended and that is about to go: keeps the folders that nothing touched. */
export async function returnDependencies(place: Place): Promise<void> {
  const loan = readRecord<Loan>(loanFile(place));
  if (!loan?.parts.length || !existsSync(loan.entryDir) || existsSync(join(loan.entryDir, SPARE))) return;
  await buildFolder(join(loan.entryDir, SPARE), async (draft) => {
    for (const { part, inode, names } of loan.parts) {
      const path = pathIn(place, part);
      if (!hasFolder(place, part) || lstatSync(path).ino !== inode) continue;
      const toolCaches = readdirSync(path).filter((name) => TOOL_CACHE.test(name) && !names.includes(name));
      await Promise.all(toolCaches.map((name) => removeFolder(join(path, name))));
      // No command can set a file's change time back, and writing, linking, moving and chmod all set it.
      const touched = await listing(
        'find',
        ['.', '-mindepth', '1', '-cnewer', loanFile(place), '-print0', '-quit'],
        path,
      );
      if (touched.length > 0 || readdirSync(path).join('/') !== names.join('/')) continue;
      await mkdir(dirname(join(draft, part)), { recursive: true });
      await rename(path, join(draft, part));
    }
  }).catch(() => undefined);
}
