import { posix } from 'node:path';
import { GateCommands } from '../../domain/gate/gate';
import type { Repository } from '../workspace/types';
import { bareTests } from './ecosystems/bare';
import { autotools, cmake, meson } from './ecosystems/c';
import { callsOf, type Detected, type Ecosystem, type Found } from './ecosystems/ecosystem';
import { go } from './ecosystems/go';
import { gradle, maven } from './ecosystems/jvm';
import { node } from './ecosystems/node';
import { OTHERS } from './ecosystems/others';
import { python } from './ecosystems/python';
import { rust } from './ecosystems/rust';
import { withTask } from './ecosystems/task';
import { ciRecipes } from './evidence/ci';
import { word, type Recipe } from './evidence/recipe';
import { TASK_FILE, testTask } from './evidence/tasks';
import { Project } from './project';

const ECOSYSTEMS = [node, python, go, rust, maven, gradle, cmake, meson, autotools, ...OTHERS];

/** Folders whose manifests belong to samples, fixtures and other people's code. */
const NO_PROJECT =
  /(^|\/)([._][^/]*|(test|spec|example|sample|demo|doc|template|fixture|benchmark|playground|starter)s?|[^/]*[-_](test|example|fixture|template)s?|test[-_][^/]*|testdata|e2e|integration|bench(es)?|fuzz|website|vendor|third[-_]?party|external|deps|subprojects|node_modules|[^/]*\{\{[^/]*)\//;
const MAX_DEPTH = 4;

/** Whether a file has a say in how the repository is installed, built or tested. Lockfiles do not. */
export function isManifest(path: string): boolean {
  const name = posix.basename(path);
  const isKnown = TASK_FILE.test(name) || ECOSYSTEMS.some(({ manifest }) => manifest.test(name));
  return (
    (isKnown || /^(septet\.yaml|noxfile\.py|(tox|hatch)\.toml|pnpm-workspace\.yaml)$/.test(name)) &&
    !NO_PROJECT.test(path)
  );
}

/** A repository with several projects gets the commands of each, one after the other. */
export async function detectCommands(repository: Repository, commit: string): Promise<GateCommands> {
  const root = await Project.of(repository, commit);
  const ci = await ciRecipes(root);
  let found = (await Promise.all(ECOSYSTEMS.map((ecosystem) => projectsOf(ecosystem, root, ci)))).flat();
  for (const folder of foldersWith(TASK_FILE, root)) found = await withTask(root.in(folder), found);

  if (found.some(({ test }) => test)) {
    found = found.filter(({ test, folder }) => test || isNeededBy(found, folder));
    found.push(...(await bareFolders(root, found)));
  } else found = [...found.filter(({ folder }) => !folder), { folder: '', ...(await bareTests(root)) }];
  const all = (step: keyof Detected): string[] =>
    found.flatMap(({ folder, [step]: commands }) =>
      [commands || []].flat().map((command) => (folder ? `(cd ${word(pathOf(folder))} && ${command})` : command)),
    );
  const steps = {
    setup: all('setup').join(' && '),
    build: all('build').join(' && '),
    test: eachOf(all('test')),
    services: servicesIn(ci),
  };
  return GateCommands.parse(Object.fromEntries(Object.entries(steps).filter(([, value]) => value?.length)));
}

const pathOf = (folder: string): string => folder.replace(/^-/, './-').slice(0, -1);

/** A task that tests for a project needs that project's setup. */
function isNeededBy(found: Found[], folder: string): boolean {
  return found.some((other) => other.folder === folder && !other.ecosystem);
}

/** The tests in those folders at the root that have no manifest, and lie beside the projects that have one. */
function bareFolders(root: Project, found: Found[]): Promise<Found[]> {
  const folders = [...new Set(root.files.flatMap((file) => /^[^/]+\//.exec(file) ?? []))].filter(
    (folder) => !NO_PROJECT.test(folder) && !found.some((other) => other.folder.startsWith(folder) || !other.folder),
  );
  return Promise.all(folders.map(async (folder) => ({ folder, ...(await bareTests(root.in(folder))) })));
}

/** Outer folders come before those in them. */
function foldersWith(name: RegExp, root: Project): string[] {
  const folders = root.files
    .filter((file) => name.test(posix.basename(file)))
    .map((file) => file.replace(/[^/]+$/, ''));
  return [...new Set(folders)]
    .filter((folder) => !NO_PROJECT.test(folder) && folder.split('/').length <= MAX_DEPTH + 1)
    .sort();
}

async function projectsOf(ecosystem: Ecosystem, root: Project, ci: Recipe[]): Promise<Found[]> {
  const folders: string[] = [];
  const manifests = foldersWith(ecosystem.manifest, root);
  // Only Python keeps a project's sole manifests in a folder: requirements/base.txt.
  if (ecosystem === python && root.has(/^requirements\/.*\.txt$/) && manifests[0] !== '') manifests.unshift('');
  for (const folder of manifests) {
    if (folder && !root.in(folder).has(ecosystem.tests)) continue;
    const outer = folders.findLast((other) => folder.startsWith(other));
    const isIncluded =
      outer !== undefined && ((await ecosystem.includes?.(root.in(outer), folder.slice(outer.length))) ?? true);
    if (!isIncluded) folders.push(folder);
  }
  return Promise.all(
    folders.map(async (folder) => {
      const below = folders.filter((other) => other !== folder && other.startsWith(folder));
      const project = root.in(folder, below);
      const recipes = [(await testTask(project)) ?? [], ci]
        .flat()
        .map(({ calls }) => ({ calls: calls.filter((call) => call.folder === folder) }));
      const inner = below.map((other) => other.slice(folder.length, -1));
      return { folder, ecosystem, ...(await ecosystem.detect(project, { recipes, ci, inner })) };
    }),
  );
}

/** The services that CI's tests find through the variable that Septet sets too. */
function servicesIn(ci: Recipe[]): string[] {
  const uses = (service: string, variable: string): boolean =>
    ci.some(
      (job) =>
        job.services?.some((image) => image.includes(service)) &&
        callsOf([job], /test/).some(({ env }) => variable in env),
    );
  return Object.entries({ postgres: 'DATABASE_URL', redis: 'REDIS_URL' }).flatMap(([service, variable]) =>
    uses(service, variable) ? service : [],
  );
}

/** Goes on after a failure: one excused test would otherwise keep the next project's tests from ever running. */
function eachOf(commands: string[]): string | undefined {
  if (commands.length < 2) return commands[0];
  return ['code=0', ...commands.map((command) => `${command} || code=$?`), 'exit $code'].join('; ');
}
