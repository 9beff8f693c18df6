import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { digest } from '../../../infra/hash';
import { findProgram } from '../../../infra/path-search';
import { managedVersions } from '../../sandbox/versions';
import type { WorkArea } from '../types';
import { parsePackageJson } from './manifests';

const TOOLCHAINS = [
  'node',
  'npm',
  'pnpm',
  'yarn',
  'bun',
  'python3',
  'uv',
  'poetry',
  'cmake',
  'go',
  'cargo',
  'java',
  'mvn',
  'gradle',
];

/** The keys of package.json that have no say in what is installed. */
const BESIDE_DEPENDENCIES = ['scripts', 'description', 'jest', 'mocha', 'vitest', 'ava', 'tap', 'c8', 'nyc'];

export const INSTALL_SCRIPT = /^(pre|post)?(install|prepare)$|^prepublish$/;

export function hashOf(value: unknown): string {
  return digest(JSON.stringify(value), 32);
}

/** What besides a repository's files decides how its commands go: the toolchains, and the operator's settings. */
export function surroundings({ config }: WorkArea): unknown {
  const programs = TOOLCHAINS.flatMap((name) => findProgram(name) ?? []).map((program) => realpathSync(program));
  const pinnable = (['node', 'python', 'rust', 'java'] as const).map(managedVersions);
  return [
    pinnable,
    programs.map((program) => [program, statSync(program).mtimeMs]),
    process.arch,
    config.repos,
    // Whether a run would ask before it went unconfined has no say in what is installed.
    { ...config.sandbox, mode: config.sandbox.mode === 'off' ? 'off' : 'auto' },
  ];
}

/** Hashes files as they are on disk, so that a seat's uncommitted edits lead to another key than its commit's. */
export async function hashFiles(
  dir: string,
  paths: string[],
  essence = (_path: string, bytes: Buffer): Buffer | string => bytes,
): Promise<string> {
  const hash = createHash('sha256');
  for (const [index, path] of paths.entries()) {
    // A large checkout must not hold up the worker's heartbeats.
    if (index % 200 === 199) await setImmediate();
    const file = join(dir, path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    const content = stats?.isFile()
      ? essence(path, readFileSync(file))
      : stats?.isSymbolicLink()
        ? readlinkSync(file)
        : '';
    hash.update(`${path}\0${stats?.isFile()}\0${content.length}\0`).update(content);
  }
  return hash.digest('hex');
}

/** A package.json without what may change while its dependencies stay the same. */
export function dependenciesPart(path: string, bytes: Buffer): Buffer | string {
  const manifest = path.endsWith('package.json') && parsePackageJson(bytes.toString());
  if (!manifest) return bytes;
  const installScripts = Object.keys(manifest.scripts ?? {}).filter((name) => INSTALL_SCRIPT.test(name));
  return JSON.stringify([
    installScripts,
    Object.entries(manifest).filter(([key]) => !BESIDE_DEPENDENCIES.includes(key)),
  ]);
}
