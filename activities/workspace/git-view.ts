import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryBeside, writeAtomically } from './files';
import { KEEP_BYTES, type Clone } from './repository';
import { NEVER_COMMITTED } from './staging';

interface View {
  clone: Clone;
  head: string;
  index: string;
  ignored: string[];
}

/** A git folder for commands to use. It borrows the clone's objects and tags, and what is written to it stays in it. */
export async function writeGitView(dir: string, { clone, head, index, ignored }: View): Promise<void> {
  const fromClone = async (name: string): Promise<string> => readFile(join(clone.gitDir, name), 'utf8');
  const files: Record<string, string> = {
    config: (await fromClone('config')).replace('bare = true', 'bare = false'),
    'objects/info/alternates': `${join(clone.gitDir, 'objects')}\n`,
    'info/attributes': KEEP_BYTES,
    'info/exclude': [...NEVER_COMMITTED, ...ignored.map((path) => `/${path.replace(/[[*?\\ ]/g, '\\$&')}`), ''].join('\n'),
    'refs/heads/septet': `${head}\n`,
    HEAD: 'ref: refs/heads/septet\n',
  };
  for (const name of ['shallow', 'packed-refs']) {
    if (existsSync(join(clone.gitDir, name))) files[name] = await fromClone(name);
  }
  await mkdir(dir, { recursive: true });
  await Promise.all(Object.entries(files).map(([name, content]) => writeAtomically(join(dir, name), content)));
  const draft = temporaryBeside(join(dir, 'index'));
  await cp(index, draft, { preserveTimestamps: true });
  await rename(draft, join(dir, 'index'));
}
