import { mkdtempSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import removeOrphans from '../../scripts/remove-orphans';
import { writeFiles } from '../support/repo';

test('a build keeps nothing of a source that is gone, and all else', () => {
  const root = mkdtempSync(join(tmpdir(), 'build-'));
  const sources = ['lib/a.ts', 'lib/b.cts', 'lib/hook.cjs', 'lib/prompt.md'];
  const kept = ['build-id', 'lib/a.d.ts', 'lib/a.js', 'lib/b.cjs', 'lib/b.d.cts', 'lib/hook.cjs', 'lib/prompt.md'];
  const orphans = ['lib/old.js', 'lib/old.d.ts', 'lib/old.md', 'lib/moved/a.js'];
  const files = [...sources, ...[...kept, ...orphans].map((file) => `dist/${file}`)];
  writeFiles(root, Object.fromEntries(files.map((file) => [file, ''])));
  removeOrphans(root, ['lib']);
  expect(readdirSync(join(root, 'dist'), { recursive: true }).sort()).toEqual([...kept, 'lib'].sort());
});
