// Commands that a person approved, kept in the home for each repository and each state of its manifests.
// What a member of a shared server approves holds for their own runs alone.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { GateCommands } from '../../domain/gate/gate';
import { unlessFails } from '../../domain/errors';
import { readRecord, saveRecord } from '../../infra/save-file';
import { hashOf } from '../workspace/dependencies/key';
import type { WorkArea } from '../workspace/types';
import { isManifest } from './detect';

const Remembered = z.object({
  commands: GateCommands,
  approvedAt: z.string(),
  /** For commands that work only once a task is built: files that it added. They count where one of these is. */
  needsOneOf: z.array(z.string()).optional(),
});
export type Remembered = z.infer<typeof Remembered>;

/** Each entry is a file of its own, so runs that remember at the same time lose nothing. */
export async function remember(area: WorkArea, commit: string, entry: Remembered): Promise<void> {
  const file = join(await folderFor(area, commit), `${hashOf(entry)}.json`);
  if (!existsSync(file)) saveRecord(file, entry);
}

/** The latest approval that holds for this commit. */
export async function recall(area: WorkArea, commit: string): Promise<Remembered | undefined> {
  if (!existsSync(repositoryFolder(area))) return undefined;
  const folder = await folderFor(area, commit);
  if (!existsSync(folder)) return undefined;
  const names = readdirSync(folder).filter((name) => name.endsWith('.json'));
  const stored = names.map((name) => unlessFails(() => readRecord(join(folder, name))));
  const files = new Set(await area.repository.listFiles(commit));
  return stored
    .flatMap((entry) => Remembered.safeParse(entry).data ?? [])
    .filter(({ needsOneOf }) => needsOneOf?.some((file) => files.has(file)) ?? true)
    .sort((a, b) => a.approvedAt.localeCompare(b.approvedAt))
    .at(-1);
}

/** The folder in the cache. It holds the person's decisions, so freeing the cache leaves it. */
export const REMEMBERED = 'commands';

function repositoryFolder({ cacheDir, source, person }: WorkArea): string {
  return join(cacheDir, REMEMBERED, hashOf(person ? [source, person] : source));
}

async function folderFor(area: WorkArea, commit: string): Promise<string> {
  const tree = (await area.repository.git(['ls-tree', '-r', '-z', commit])).split('\0');
  const manifests = tree.filter((entry) => isManifest(entry.slice(entry.indexOf('\t') + 1)));
  return join(repositoryFolder(area), hashOf(manifests));
}
