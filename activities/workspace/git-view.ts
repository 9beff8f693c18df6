import { existsSync } from 'node:fs';
import { link, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryBeside, writeAtomically } from './files';
import { KEEP_BYTES, type Clone } from './repository';
import { NEVER_COMMITTED } from './staging';

interface View {
  clone: Clone;
  head: string;
  index: string;
}

/** A git folder for commands to use. It borrows the clone's objects and tags, and what is written to it stays in it. */
export async function writeGitView(dir: string, { clone, head, index }: View): Promise<void> {
  const fromClone = async (name: string): Promise<string> => readFile(join(clone.gitDir, name), 'utf8');
  const files: Record<string, string> = {
    config: (await fromClone('config')).replace('bare = true', 'bare = false'),
    'objects/info/alternates': `${join(clone.gitDir, 'objects')}\n`,
    'info/attributes': KEEP_BYTES,
    'info/exclude': `${NEVER_COMMITTED.join('\n')}\n`,
    'refs/heads/septet': `${head}\n`,
    HEAD: 'ref: refs/heads/septet\n',
  };
  for (const name of ['shallow', 'packed-refs']) {
    if (existsSync(join(clone.gitDir, name))) files[name] = await fromClone(name);
  }
  await mkdir(dir, { recursive: true });
  await Promise.all(Object.entries(files).map(([name, content]) => writeAtomically(join(dir, name), content)));
  const draft = temporaryBeside(join(dir, 'index'));
  await link(index, draft);
  await rename(draft, join(dir, 'index'));
  await rm(draft, { force: true });
}
