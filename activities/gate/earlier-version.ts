import { posix } from 'node:path';
import type { GateCommands, Protection } from '../../domain/gate';
import type { Repository, Site } from '../workspace/types';
import { followMoves } from './moved-imports';
import { parsePackageJson } from './package-json';
import { settingsRestorer, testScripts } from './shared-settings';
import { filesNamedIn, testSide, type TestSide } from './test-side';
import { changesBetween, commitEdits, type Change, type Edit } from './trees';

interface Comparison {
  site: Site;
  commit: string;
  commands: GateCommands;
  protection: Protection;
}

/**
 * Makes a commit with the new code and the protection's tests, fixtures and runner's settings.
 * Returns nothing when the new commit only added tests, or left them alone.
 */
export async function earlierVersion(comparison: Comparison): Promise<{ commit: string; files: string[] } | undefined> {
  const { site, commit, commands, protection } = comparison;
  const { repository } = site;
  const changes = await changesBetween(repository, protection.commit, commit);
  if (changes.length === 0) return undefined;
  const side = await testSideOf(comparison);
  const source = changes.filter(({ before, after }) => !side.holds((before ?? after)!.path));
  const vanished = source.flatMap(({ before, after }) => (before && before.path !== after?.path ? before.path : []));
  const arrived = source.flatMap(({ after }) => (after && !side.holds(after.path) ? after.path : []));

  const restoreSettings = async ({ before, after }: Change): Promise<Edit[]> => {
    const restore = after && (before || after.path.endsWith('.npmrc')) && settingsRestorer(after.path);
    if (!restore) return [];
    const current = await readText(repository, commit, after.path);
    const earlier = before ? await readText(repository, protection.commit, before.path) : '';
    const content = restore(earlier, current, commands.test ?? '');
    return content === current ? [] : [{ ...after, content }];
  };
  const restoreTest = async ({ before, after }: Change): Promise<Edit[]> => {
    if (!before) return [{ path: after!.path }];
    const testMoved = after !== undefined && after.path !== before.path;
    if (!after || !CODE.test(before.path) || !side.holds(after.path)) return [before];
    if (!testMoved && vanished.length === 0) return [before];
    const earlier = await readText(repository, protection.commit, before.path);
    const current = await readText(repository, commit, after.path);
    return [{ ...after, content: followMoves(earlier, current, { vanished, arrived, testMoved }) }];
  };

  const edits: Edit[] = [];
  const files = new Set<string>();
  for (const change of changes) {
    const { path } = (change.before ?? change.after)!;
    const restored = await (side.holds(path) ? restoreTest(change) : restoreSettings(change));
    edits.push(...restored);
    if (restored.length === 0) continue;
    const isPlainAddition =
      !change.before && side.holds(path) && !(await side.affectsOthers(path, () => readText(repository, commit, path)));
    if (!isPlainAddition) files.add(path).add(change.after?.path ?? path);
  }
  const hasNothingToKeep =
    protection.tests.length === 0 && !changes.some(({ before }) => before && files.has(before.path));
  if (files.size === 0 || hasNothingToKeep) return undefined;
  return { commit: await commitEdits(repository, commit, edits), files: [...files] };
}

const CODE = /\.([cm]?[jt]sx?|py|go|rs|java|kt)$/;

async function testSideOf({ site: { repository }, commands, protection }: Comparison): Promise<TestSide> {
  const files = new Set(await repository.listFiles(protection.commit));
  const command = commands.test ?? '';
  const named = filesNamedIn(command, '.', files);
  const read = (path: string): Promise<string> => readText(repository, protection.commit, path);
  for (const path of [...files].filter(
    (file) => posix.basename(file) === 'package.json' && file.split('/').length <= 3,
  )) {
    const manifest = parsePackageJson(await read(path)) ?? {};
    const settings = JSON.stringify([manifest.jest, manifest.mocha]).replaceAll('<rootDir>', '.');
    const text = [...Object.values(testScripts(manifest, command)), settings].join(' ');
    named.push(...filesNamedIn(text, posix.dirname(path), files));
  }
  for (const path of [...files].filter((file) => /^(\.mocharc|(jest|vitest)\.config)/.test(file))) {
    named.push(...filesNamedIn((await read(path)).replaceAll('<rootDir>', '.'), '.', files));
  }
  return testSide(new Set(named), new Set(protection.tests.flatMap((test) => test.file ?? [])));
}

async function readText(repository: Repository, commit: string, path: string): Promise<string> {
  return (await repository.readFile(commit, path))?.toString() ?? '';
}
