import { findProgram } from '../../infra/path-search';

/** The program's path, if it is on PATH. */
export const which = (program: string): string | undefined => findProgram(program);

/**
 * `test` and `describe` for cases that need programs: a toolchain, or one that programs.ts lists. Where one could not be
 * had they are skipped aloud, but never in CI.
 */
export function needs(...programs: string[]) {
  const missing = programs.filter((program) => !which(program)).join(', ');
  if (!missing) return { test, describe };
  if (process.env.CI) throw new Error(`CI must run every test, but lacks ${missing}`);
  process.stderr.write(`Skipped: tests that need ${missing}\n`);
  return { test: test.skip, describe: describe.skip };
}
