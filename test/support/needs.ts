import { spawnSync } from 'node:child_process';
import { findProgram } from '../../infra/path-search';

/** The program's path, if it is on PATH. */
export const which = (program: string): string | undefined => findProgram(program);

/** Bubblewrap may be installed and forbidden to work, as on Ubuntu 24.04. */
function works(program: string): boolean {
  const path = which(program);
  const trial = ['--unshare-user', '--unshare-pid', '--unshare-net', '--ro-bind', '/', '/', '--proc', '/proc', 'true'];
  return path !== undefined && (program !== 'bwrap' || spawnSync(path, trial).status === 0);
}

let leave: object | undefined;

/** A part of a configuration that lets runs go on unasked, if this machine has no sandbox. */
export function leaveIfNoSandbox(): object {
  return (leave ??= works('bwrap') ? {} : { sandbox: { mode: 'off' } });
}

/**
 * `test` and `describe` for cases that need programs: a toolchain, or one that programs.ts lists. Where one could not be
 * had they are skipped aloud, but never in CI.
 */
export function needs(...programs: string[]) {
  const missing = programs.filter((program) => !works(program)).join(', ');
  if (!missing) return { test, describe };
  if (process.env.CI) throw new Error(`CI must run every test, but lacks ${missing}`);
  process.stderr.write(`Skipped: tests that need ${missing}\n`);
  return { test: test.skip, describe: describe.skip };
}
