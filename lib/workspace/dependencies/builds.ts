// What Go and Cargo compiled for the trusted commit, as the start of other commits' builds. Only what cannot go stale
// is kept: caches that go by content, and packages that the lockfile pins. Timestamps decide nothing.
import { readdirSync, realpathSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import type { GateCommands } from '../../../domain/gate/gate';
import { GitError } from '../../../infra/git';
import { FIXED_CHECKOUT, FIXED_SCRATCH } from '../../sandbox/paths';
import { canMove } from '../../sandbox/sandbox';
import { removeLargeFolder } from '../files';
import { listCheckout } from '../git/checkout-files';
import type { WorkArea, WorkspaceOptions } from '../types';
import { storeBuild, wholeEntry } from './cache';
import { CARGO, GO, PACKAGES } from './installs';
import { hashOf } from './key';
import { readToml } from './manifests';
import { hasFolder, pathIn, textAt, type Place } from './place';
import { splitSetup } from './setup-steps';
import { lenderOf } from './spare';

export const GO_BUILD = `scratch/${PACKAGES}/go-build`;

const CargoLock = z.object({
  package: z.array(z.object({ name: z.string(), source: z.string().optional() })).default([]),
});

const CargoSettings = z.object({ env: z.unknown().optional() });

/** Go's cache misses a change to a file that C or assembly includes, unless it is a header in the same folder. */
const INCLUDES_FILES = ['-E', String.raw`^\s*(import\b.*)?"C"|^\s*[#%]\s*include\b`];

/**
 * Both tools compile again whatever has changed its path, so every workspace shows them the same ones. Other
 * ecosystems write the checkout's path into their installs, so beside those only the packages' folder moves.
 */
export async function fixedPaths(
  { repository }: WorkArea,
  { commit, commands }: WorkspaceOptions,
  { dir, scratchDir }: Place,
): Promise<Record<string, string>> {
  const { install, rest } = splitSetup(commands.setup ?? '');
  const compiling = install.installers.filter((installer) => installer === GO || installer === CARGO);
  if (compiling.length === 0 || realpathSync(repository.gitDir) !== repository.gitDir) return {};
  const hasIncludes = (): Promise<boolean> =>
    repository.git(['grep', '--quiet', ...INCLUDES_FILES, commit, '--', '*.go', '*.s', '*.swig*']).then(
      () => true,
      (error: unknown) => !(error instanceof GitError && error.exitCode === 1),
    );
  const isAlone = compiling.length === install.installers.length && rest.length === 0;
  const movesCheckout = isAlone && !(compiling.includes(GO) && (await hasIncludes()));
  return { [scratchDir]: FIXED_SCRATCH, ...(movesCheckout && { [dir]: FIXED_CHECKOUT }) };
}

/** A workspace, as far as its build goes. */
export interface Builder {
  area: WorkArea;
  commands: GateCommands;
  moved: Record<string, string>;
}

/** The entry that holds the trusted commit's build with the dependencies of `installDir`, or would. */
export async function buildEntry({ area, commands, moved }: Builder, installDir: string): Promise<string | undefined> {
  const hasFixedPath = Object.values(moved).includes(FIXED_CHECKOUT) && (await canMove(area.config.sandbox.mode));
  // Named reports may be written among the build's files, where the gate must see them.
  if (!area.trusted || !hasFixedPath || commands.junit) return undefined;
  const key = hashOf([basename(installDir), area.trusted, commands.build, commands.test]);
  return join(area.cacheDir, 'builds', hashOf(area.source), key);
}

/** The entry for this workspace's build, unless the cache has it. */
export async function buildToKeep(builder: Builder, place: Place): Promise<string | undefined> {
  const installDir = lenderOf(place);
  const entryDir = installDir && (await buildEntry(builder, installDir));
  return entryDir && !wholeEntry(entryDir) ? entryDir : undefined;
}

/** For a workspace whose commands have ended. */
export async function keepBuild(entryDir: string, place: Place): Promise<void> {
  await storeBuild(entryDir, place, [...(await goParts(place)), ...(await cargoParts(place))]);
}

async function goParts(place: Place): Promise<string[]> {
  if (!hasFolder(place, GO_BUILD)) return [];
  // As `go clean -testcache` does, so that no result of a test is replayed.
  const expiry = join(pathIn(place, GO_BUILD), 'testexpire.txt');
  await rm(expiry, { force: true });
  await writeFile(expiry, `${Date.now()}000000\n`);
  return [GO_BUILD];
}

async function cargoParts(place: Place): Promise<string[]> {
  const paths = listCheckout(place.dir, (folder) => basename(folder) !== 'target');
  // Cargo takes vendored packages for unchangeable, and a commit can change them.
  if (paths.some((path) => basename(path) === '.cargo-checksum.json')) return [];
  // Those variables are how a pinned package is told of the checkout's files, whose changes Cargo knows only by time.
  const setsVariables = (path: string): boolean =>
    /(^|\/)\.cargo\/config(\.toml)?$/.test(path) && !!readToml(CargoSettings, textAt(place.dir, path)).env;
  if (paths.some(setsVariables)) return [];
  const parts = [];
  for (const lockfile of paths.filter((path) => basename(path) === 'Cargo.lock')) {
    const part = join('checkout', dirname(lockfile), 'target');
    if (!hasFolder(place, `${part}/debug/.fingerprint`)) continue;
    const packages = readToml(CargoLock, textAt(place.dir, lockfile)).package;
    const own = new Set(packages.flatMap(({ name, source }) => (source ? [] : name)));
    await keepPinned(place, part, new Set(packages.flatMap(({ name }) => (own.has(name) ? [] : name))));
    if (!watchesCheckout(place, part)) parts.push(part);
  }
  return parts;
}

/** Whether a pinned package's build script asks to run again when a file of the checkout changes. */
function watchesCheckout(place: Place, target: string): boolean {
  const scripts = `${target}/debug/build`;
  const watch = new RegExp(`rerun-if-changed=${FIXED_CHECKOUT}/(?!(.*/)?target/debug/build/(?!.*\\.\\./))`);
  return (hasFolder(place, scripts) ? readdirSync(pathIn(place, scripts)) : []).some((unit) =>
    watch.test(textAt(pathIn(place, scripts), unit, 'output')),
  );
}

/** Leaves the pinned packages' files, and rustc's incremental cache, which it checks against the source's content. */
async function keepPinned(place: Place, target: string, pinned: Set<string>): Promise<void> {
  const units = readdirSync(pathIn(place, `${target}/debug/.fingerprint`));
  const hashes = new Set(units.flatMap((unit) => (pinned.has(unit.slice(0, -17)) ? unit.slice(-16) : [])));
  const isPinned = (name: string): boolean => hashes.has(/-([\da-f]{16})(\.|$)/.exec(name)?.[1] ?? '');
  const keep = async (folder: string, stays: (name: string) => boolean): Promise<void> => {
    const path = pathIn(place, `${target}${folder}`);
    if (!hasFolder(place, `${target}${folder}`)) return rm(path, { force: true });
    const others = readdirSync(path).filter((name) => !stays(name));
    await removeLargeFolder(...others.map((name) => join(path, name)));
  };
  const byUnit = ['.fingerprint', 'build', 'deps'];
  await keep('', (name) => ['debug', 'CACHEDIR.TAG', '.rustc_info.json'].includes(name));
  await keep('/debug', (name) => [...byUnit, 'incremental'].includes(name));
  for (const folder of byUnit) await keep(`/debug/${folder}`, isPinned);
}
