import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeFiles } from './repo';

/** The tarball of an npm package named big, with that many files of about 2 KB, twenty to a folder. */
export function packageOf(count: number): Buffer {
  const dir = mkdtempSync(join(tmpdir(), 'septet-package-'));
  const files = Array.from({ length: count }, (_, n) => [
    `package/${Math.floor(n / 20)}/${n}.js`,
    `exports.value = ${n};\n`.repeat(100),
  ]);
  try {
    writeFiles(dir, { ...Object.fromEntries(files), 'package/package.json': '{"name":"big","version":"1.0.0"}' });
    return execFileSync('tar', ['czf', '-', 'package'], { cwd: dir, maxBuffer: Infinity });
  } finally {
    rmSync(dir, { recursive: true });
  }
}
