import { existsSync, realpathSync, statSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { quote } from '../../../domain/text/shell';
import { canLayer, canMove } from '../../sandbox/sandbox';
import type { CommandResult } from '../../sandbox/types';
import { removeFolder } from '../files';
import { listCheckout } from '../git/checkout-files';
import type { WorkArea } from '../types';
import { buildEntry, type Builder } from './builds';
import { hasLargeEntry, restoreEntry, storeInstall, type Borrower } from './cache';
import { copiesSource, GO, GRADLE_INIT_SCRIPT, NODE, PACKAGES, SCRIPT_SHELL, WARM_GO_CACHE } from './installs';
import { dependenciesPart, hashFiles, hashOf, INSTALL_SCRIPT, surroundings } from './key';
import type { Layers } from './layers';
import { provideManagers } from './managers';
import { parsePackageJson, type PackageJson } from './manifests';
import { textAt, type Place } from './place';
import { splitSetup, type Install } from './setup-steps';
import { isPinFile } from './toolchain-pins';

export interface DependencyRequest extends Place, Builder {
  /** Absent if the workspace must have copies. */
  layers?: Layers;
  runSetup(command: string): Promise<CommandResult>;
}

/** Gives a checkout its dependencies, from the cache or by `setup`. Returns the result of a command that failed. */
export async function provideDependencies(request: DependencyRequest): Promise<CommandResult | undefined> {
  const { setup } = request.commands;
  if (!setup) return undefined;
  const { install, rest } = splitSetup(setup);
  const failure = await provideInstall(request, install);
  if (failure) return failure;
  const remaining = [...ownScripts(request, install), ...rest];
  return remaining.length > 0 ? failureOf(await request.runSetup(remaining.join(' && '))) : undefined;
}

/** A guess that costs next to nothing. */
export function isLikelyLayered(area: WorkArea): boolean {
  return hasLargeEntry(installsOf(area));
}

function installsOf({ cacheDir, source }: WorkArea): string {
  return join(cacheDir, 'dependencies', hashOf(source));
}

/** A sandbox shows a layer under one name only, and an install is moved into the cache, not copied. */
async function layersOf({ area, dir, layers }: DependencyRequest): Promise<Layers | undefined> {
  if (!layers || realpathSync(dir) !== dir) return undefined;
  await mkdir(area.cacheDir, { recursive: true });
  const isOneDisk = statSync(area.cacheDir).dev === statSync(dir).dev;
  return isOneDisk && (await canLayer(area.config.sandbox.mode, area.cacheDir)) ? layers : undefined;
}

async function provideInstall(request: DependencyRequest, install: Install): Promise<CommandResult | undefined> {
  const { area, dir } = request;
  const paths = listCheckout(dir, () => true);
  const present = new Set(paths);
  if (hasNothingToInstall(dir, paths, install)) return undefined;
  // What a seat left in the package folders, or in the checkout's, is in no key.
  const isFresh =
    !existsSync(join(request.scratchDir, PACKAGES)) &&
    !paths.some((path) => /(^|\/)(node_modules|\.?venv)\/$/.test(path));
  if (!isFresh) return failureOf(await request.runSetup(installCommand(request, install)));

  const { commands } = request;
  const place: Borrower = { ...request, layers: () => layersOf(request) };
  // An install may hold the paths at which its sandbox showed the workspace.
  const shownAt = (await canMove(area.config.sandbox.mode)) ? Object.values(request.moved) : [];
  const entryFor = (files: string): string =>
    join(installsOf(area), hashOf([commands.setup, files, surroundings(area), shownAt]));
  const restore = async (entryDir: string): Promise<boolean> =>
    restoreEntry(entryDir, place, present, await buildEntry(request, entryDir));
  // `pip install -r` takes a file of any name.
  const isNamed = (path: string): boolean => path.endsWith('.txt') && install.command.includes(basename(path));
  const inputs = paths.filter(
    (path) => isPinFile(path) || isNamed(path) || install.installers.some((installer) => installer.inputs.test(path)),
  );
  // Maven fetches its test runner only once there are tests.
  const hasJvmTests = paths.some((path) => /(^|\/)src\/test\/.*Test/.test(path));
  const byInputs = entryFor(`${await hashFiles(dir, inputs, dependenciesPart)} ${hasJvmTests}`);
  if (await restore(byInputs)) return undefined;
  const allFiles = await hashFiles(dir, paths);
  if (await restore(entryFor(allFiles))) return undefined;

  const failure = failureOf(await request.runSetup(installCommand(request, install)));
  const added = listCheckout(dir, (folder) => present.has(folder)).filter((path) => !present.has(path));
  const isByProduct = (path: string): boolean => install.installers.some(({ byProducts }) => byProducts?.test(path));
  await Promise.all(added.filter(isByProduct).map((path) => removeFolder(join(dir, path))));
  if (failure || (await hashFiles(dir, paths)) !== allFiles) return failure;

  const outputs = added.filter((path) => !isByProduct(path));
  const isExpected = (path: string): boolean => install.installers.some((installer) => installer.outputs?.test(path));
  const followsInputs =
    install.installers.length > 0 && outputs.every(isExpected) && !usedSource(request, install, inputs);
  const entryDir = followsInputs ? byInputs : entryFor(allFiles);
  const wasTaken = await storeInstall(entryDir, place, outputs);
  // Another workspace may have stored that entry first, and its parts need not fit this one.
  if (!wasTaken || (await restore(entryDir))) return undefined;
  return failureOf(await request.runSetup(installCommand(request, install)));
}

/** Saves a project with no dependencies the start of a package manager. */
function hasNothingToInstall(dir: string, paths: string[], { command }: Install): boolean {
  const manifest = command === 'npm install --no-save' && readManifest(dir, 'package.json');
  if (!manifest || paths.includes('binding.gyp') || hasInstallScript(manifest)) return false;
  return Object.entries(manifest).every(
    ([key, value]) => !/dependencies$|^workspaces$/i.test(key) || JSON.stringify(value).length <= 2,
  );
}

/** Whether the install copied source, or ran the repository's own scripts although it was asked only to note them. */
function usedSource(request: DependencyRequest, install: Install, inputs: string[]): boolean {
  const packages = install.installers.includes(NODE)
    ? inputs.filter((path) => /^([^/]+\/){0,2}package\.json$/.test(path))
    : [];
  const hasScripts = packages.some((path) => hasInstallScript(readManifest(request.dir, path) ?? {}));
  // Only npm and pnpm are sure to call the shell that notes them.
  const mayHaveRun = ownScripts(request, install).length === 0 || /\bbun\b/.test(install.command);
  if (hasScripts && mayHaveRun) return true;
  const manifests = inputs.filter((path) => /(package\.json|\.txt|pyproject\.toml|Pipfile)$/.test(path));
  return manifests.some((path) => copiesSource(textAt(request.dir, path)));
}

/** The install, with what it needs written by its own sandbox: Septet never writes where a repository's commands can. */
function installCommand({ dir, scratchDir, commands }: DependencyRequest, { command, installers }: Install): string {
  const write = (folder: string, name: string, text: string): string =>
    `mkdir -p ${folder} && printf %s ${quote(text)} >${folder}/${name} && chmod +x ${folder}/${name}`;
  const shell = quote(join(scratchDir, 'script-shell'));
  const lines = [
    // Package managers take it for an environment that exists.
    '[ -d "$VIRTUAL_ENV" ] || unset VIRTUAL_ENV',
    provideManagers({ dir, scratchDir }, commands.setup ?? ''),
    installers.includes(NODE) && [
      `mkdir -p ${quote(join(scratchDir, PACKAGES))} && ${write(quote(scratchDir), 'script-shell', SCRIPT_SHELL)}`,
      `export SEPTET_CHECKOUT=${quote(realpathSync(dir))} SEPTET_OWN_SCRIPTS=${quote(ownScriptsFile(scratchDir))}`,
      `export npm_config_script_shell=${shell} && : >"$SEPTET_OWN_SCRIPTS"`,
    ],
    /gradle/.test(command) && write('"$GRADLE_USER_HOME/init.d"', 'septet.gradle', GRADLE_INIT_SCRIPT),
    installers.includes(GO) ? command.replace(/go mod download( all)?/g, `$& && { ${WARM_GO_CACHE}; true; }`) : command,
  ];
  return lines.flat().filter(Boolean).join('\n');
}

function ownScripts({ scratchDir }: Place, { installers }: Install): string[] {
  if (!installers.includes(NODE)) return [];
  const noted = textAt(ownScriptsFile(scratchDir));
  return [...noted.matchAll(/^(npm|pnpm|yarn|bun) (\w+) (.*)$/gm)].map(
    ([, manager, script, folder]) => `(cd ${quote(folder!)} && ${manager} run ${script})`,
  );
}

function ownScriptsFile(scratchDir: string): string {
  return join(scratchDir, PACKAGES, 'own-scripts');
}

function readManifest(dir: string, path: string): PackageJson | undefined {
  return parsePackageJson(textAt(dir, path));
}

function hasInstallScript({ scripts = {} }: PackageJson): boolean {
  return Object.keys(scripts).some((name) => INSTALL_SCRIPT.test(name));
}

function failureOf(result: CommandResult): CommandResult | undefined {
  return result.ending === 'exited' && result.exitCode === 0 ? undefined : result;
}
