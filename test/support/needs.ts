import { spawnSync } from 'node:child_process';

/** The program's path, if it is on PATH. */
export function which(program) {
  return spawnSync('sh', ['-c', 'command -v "$1"', 'sh', program], { encoding: 'utf8' }).stdout.trim() || undefined;
}

/** `test` and `describe` for cases that need optional programs: skipped aloud without them, but never in CI. */
export function needs(...programs) {
  const missing = programs.filter((program) => !which(program)).join(', ');
  if (!missing) return { test, describe };
  if (process.env.CI) throw new Error(`CI must run every test, but lacks ${missing}`);
  process.stderr.write(`Skipped: tests that need ${missing}\n`);
  return { test: test.skip, describe: describe.skip };
}
