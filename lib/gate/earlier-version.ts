import { posix } from 'node:path';
import type { GateCommands, Protection, TestResult } from '../../domain/gate/gate';
import { parsePackageJson } from '../workspace/dependencies/manifests';
import type { Repository, WorkArea } from '../workspace/types';
import { followMoves, importsFile, type Moves } from './moved-imports';
import { itemsOf } from './rust-items';
import { restoreRustTests, type RustFile } from './rust-tests';
import { settingsRestorer, testScripts } from './shared-settings';
import { filesNamedIn, isCode, testSide, type TestSide } from './test-side';
import { changesBetween, commitEdits, type Change, type Edit } from './trees';

interface Comparison {
  area: Pick<WorkArea, 'repository'>;
  commit: string;
  commands: GateCommands;
  protection: Protection;
}

export interface EarlierVersion {
  commit: string;
  files: string[];
  /** Whether a test is as it was, though its file is among those. */
  leavesAlone(test: TestResult): boolean;
}

interface Moved extends Omit<Moves, 'testMoved'> {
  /** Whether files that hold tests may have moved, and not only their helpers. */
  anyTest: boolean;
}

/**
 * Makes a commit with the new code and the protection's tests, fixtures and runner's settings, or its settings alone.
 * Returns nothing when the new commit only added tests, or left them alone.
 */
export async function earlierVersion(
  comparison: Comparison,
  scope: 'all' | 'settings' = 'all',
): Promise<EarlierVersion | undefined> {
  const { area, commit, protection } = comparison;
  const { repository } = area;
  const differences = await changesBetween(repository, protection.commit, commit);
  if (differences.length === 0) return undefined;
  const baseFiles = new Set(await repository.listFiles(protection.commit));
  const side = await testSideOf(comparison, baseFiles);
  const changes = differences.flatMap((change) =>
    makesTestOfSource(change, side) ? [{ before: change.before }, { after: change.after }] : [change],
  );
  const moves = movesIn(changes, side, protection);

  const edits: Edit[] = [];
  const files = new Set<string>();
  const added: string[] = [];
  for (const change of changes) {
    const { path } = (change.before ?? change.after)!;
    if (scope === 'settings' && side.holds(path) && !side.isSettings(path)) continue;
    if (side.holds(path) && !change.before) {
      if (await side.affectsOthers(path, () => readText(repository, commit, path))) {
        files.add(path);
        edits.push({ path });
      } else if (!(baseFiles.has('Cargo.toml') && mayBeCompiledIn(path))) added.push(path);
      continue;
    }
    const restored = await (side.holds(path)
      ? restoreTest(comparison, change, side, moves)
      : restoreSettings(comparison, change));
    edits.push(...restored);
    if (restored.length > 0) files.add(path).add(change.after?.path ?? path);
  }
  const inSource = await restoreInSource(comparison, scope === 'all' ? changes : [], side, baseFiles);
  edits.push(...inSource.edits);
  for (const file of inSource.files) files.add(file);
  const hasNothingToKeep = protection.tests.length === 0 && ![...files].some((file) => baseFiles.has(file));
  if (files.size === 0 || hasNothingToKeep) return undefined;
  const removals = (await unusedBySource(comparison, added, moves.arrived)).map((path) => ({ path }));
  return {
    commit: await commitEdits(repository, commit, [...removals, ...edits]),
    files: [...files],
    leavesAlone: inSource.leavesAlone,
  };
}

/** Git takes any similar file for a rename, so a new conftest.py could otherwise pass for source that moved. */
function makesTestOfSource({ before, after }: Change, side: TestSide): boolean {
  if (!before || !after || side.holds(before.path) || !side.holds(after.path)) return false;
  return side.isSettings(after.path) || posix.basename(before.path) !== posix.basename(after.path);
}

function movesIn(changes: Change[], side: TestSide, { tests }: Protection): Moved {
  const source = changes.filter(({ before, after }) => !side.holds((before ?? after)!.path));
  const testFiles = new Set(tests.flatMap((test) => test.file ?? []));
  return {
    vanished: source
      .flatMap(({ before, after }) => (before && before.path !== after?.path ? before.path : []))
      .filter(isCode),
    arrived: source.flatMap(({ after }) => (after && !side.holds(after.path) ? after.path : [])),
    anyTest:
      testFiles.size === 0 ||
      changes.some(({ before, after }) => before && after && before.path !== after.path && testFiles.has(before.path)),
  };
}

/** Rust source names its test modules and their data, and does not compile once those are taken away. */
function mayBeCompiledIn(path: string): boolean {
  return !path.endsWith('.rs') || /(^|\/)src\//.test(path);
}

/** A new file that source imports is source too, though it is called speed_test.py or lies in src/fixtures. */
async function unusedBySource({ area, commit }: Comparison, added: string[], source: string[]): Promise<string[]> {
  const doubtful = added.filter((path) => !/(^|\/)(tests?|specs?|__tests__)\/|\.(go|rs|java|kt)$/.test(path));
  const used = new Set<string>();
  for (const file of doubtful.length > 0 ? source.filter(isCode) : []) {
    const text = await readText(area.repository, commit, file);
    for (const path of doubtful) if (importsFile(text, path)) used.add(path);
  }
  return added.filter((path) => !used.has(path));
}

/** A test goes back to where it was, unless source moved too: then it may have moved along, and stays with it. */
async function restoreTest(
  { area: { repository }, commit, protection }: Comparison,
  change: Change,
  side: TestSide,
  moves: Moved,
): Promise<Edit[]> {
  const [before, after] = [change.before!, change.after];
  if (!after || !side.holds(after.path)) return [before];
  if (moves.vanished.length === 0) return [{ path: after.path }, before];
  if (!isCode(before.path)) return [before, { ...before, path: after.path }];
  const earlier = await readText(repository, protection.commit, before.path);
  const current = await readText(repository, commit, after.path);
  // Tests that stayed where they were look for their helpers where those were.
  const place = moves.anyTest ? after : before;
  const content = followMoves(earlier, current, { ...moves, testMoved: place.path !== before.path });
  return [{ path: after.path }, { ...place, content }];
}

/** Rust's unit tests. A test file that is restored whole has no part in this, but tests may move into a new one. */
async function restoreInSource(
  { area: { repository }, commit, protection }: Comparison,
  changes: Change[],
  side: TestSide,
  baseFiles: Set<string>,
): Promise<{ edits: Edit[] } & Omit<EarlierVersion, 'commit'>> {
  const declared = new Map<string, Set<string>>();
  const isForTestsOnly = async (path: string): Promise<boolean> => {
    const { dir, name } = posix.parse(path.replace(/\/mod\.rs$/, '.rs'));
    const parents = [`${dir}.rs`, ...['mod.rs', 'lib.rs', 'main.rs'].map((file) => posix.join(dir, file))];
    for (const parent of parents.filter((file) => baseFiles.has(file))) {
      if (!declared.has(parent)) {
        const items = itemsOf(await readText(repository, protection.commit, parent));
        declared.set(parent, new Set(items.flatMap((item) => (item.kind === 'mod' && item.ofTests ? item.name : []))));
      }
      if (declared.get(parent)!.has(name)) return true;
    }
    return side.holds(path);
  };
  const files: (RustFile & Change & { path: string })[] = [];
  for (const { before, after } of changes) {
    const { path } = (before ?? after)!;
    if (!path.endsWith('.rs') || (before && side.holds(path) && (after || !mayBeCompiledIn(path)))) continue;
    const earlier = before ? await readText(repository, protection.commit, path) : '';
    const current = after ? await readText(repository, commit, after.path) : '';
    files.push({ path, after, earlier, current, ofTests: await isForTestsOnly(path) });
  }
  const { texts, origins } = restoreRustTests(files);
  const altered = new Map(files.map((file) => [file.path, origins.get(file)]));
  return {
    // Any test may use a helper, or come from a macro's call.
    leavesAlone: ({ file = '', name }) =>
      altered.get(file)?.every((item) => item.kind === 'test' && !name.split(/::| /).includes(item.name)) ?? false,
    edits: files.flatMap((file) => (texts.has(file) ? { ...file.after!, content: texts.get(file) } : [])),
    files: files.filter((file) => origins.has(file)).map(({ path }) => path),
  };
}

async function restoreSettings(
  { area: { repository }, commit, commands, protection }: Comparison,
  { before, after }: Change,
): Promise<Edit[]> {
  const restore = after && settingsRestorer(after.path, { isNew: !before });
  if (!restore) return [];
  const current = await readText(repository, commit, after.path);
  const earlier = before ? await readText(repository, protection.commit, before.path) : '';
  const content = restore(earlier, current, commands.test ?? '');
  return content === current ? [] : [{ ...after, content }];
}

export async function testSideOf(
  { area: { repository }, commands, protection }: Omit<Comparison, 'commit'>,
  files: Set<string>,
): Promise<TestSide> {
  const command = commands.test ?? '';
  const named = filesNamedIn(command, '.', files);
  const read = (path: string): Promise<string> => readText(repository, protection.commit, path);
  for (const path of [...files].filter((file) => /^([^/]+\/){0,2}package\.json$/.test(file))) {
    const manifest = parsePackageJson(await read(path)) ?? {};
    const settings = JSON.stringify([manifest.jest, manifest.mocha]).replaceAll('<rootDir>', '.');
    const text = [...Object.values(testScripts(manifest, command)), settings].join(' ');
    named.push(...filesNamedIn(text, posix.dirname(path), files));
  }
  for (const path of [...files].filter((file) => /^(\.mocharc|(jest|vitest)\.config)/.test(file))) {
    named.push(...filesNamedIn((await read(path)).replaceAll('<rootDir>', '.'), '.', files));
  }
  return testSide(files, new Set(named), new Set(protection.tests.flatMap((test) => test.file ?? [])));
}

async function readText(repository: Repository, commit: string, path: string): Promise<string> {
  return (await repository.readFile(commit, path))?.toString() ?? '';
}
