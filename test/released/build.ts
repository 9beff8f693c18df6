// An earlier Septet, built from this repository's own history with today's packages.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { builtFile } from '../../infra/stack/build';

const root = builtFile('..');
const SOURCES = ['activities', 'client', 'demo', 'domain', 'infra', 'workers', 'workflows'];

/** False in a shallow clone. */
export function hasCommit(commit: string): boolean {
  return spawnSync('git', ['cat-file', '-e', `${commit}^{commit}`], { cwd: root }).status === 0;
}

/** Builds all but the web page, without checking types, and returns the build's `dist`. */
export function buildRelease(commit: string, dir: string): string {
  mkdirSync(dir, { recursive: true });
  const paths = [...SOURCES, 'scripts', 'package.json', 'tsconfig.json'];
  const input = execFileSync('git', ['archive', commit, ...paths], { cwd: root, maxBuffer: Infinity });
  execFileSync('tar', ['-x'], { cwd: dir, input });
  symlinkSync(join(root, 'node_modules'), join(dir, 'node_modules'));
  const files = SOURCES.flatMap((folder) =>
    readdirSync(join(dir, folder), { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
  ).filter((file) => file.endsWith('.ts'));
  const options = ['--outdir=dist', '--format=cjs', '--platform=node', '--supported:dynamic-import=false'];
  execFileSync(join(root, 'node_modules/.bin/esbuild'), [...files, ...options, '--log-level=error'], { cwd: dir });
  execFileSync(process.execPath, ['scripts/assemble.mjs'], { cwd: dir });
  return join(dir, 'dist');
}
