// A commit's tests with other code under them, to see whether they can fail. No branch holds these commits.
import { ToolError } from '../../domain/errors';
import type { GateCommands, TestResult } from '../../domain/gate/gate';
import type { SourceEdit } from '../../domain/review/types';
import type { WorkArea } from '../workspace/types';
import { testSideOf } from './earlier-version';
import type { TestSide } from './test-side';
import { changesBetween, commitEdits, type Edit } from './trees';

/** A commit, with the tests that pass on it. */
export interface Tested {
  area: Pick<WorkArea, 'repository'>;
  commit: string;
  commands: GateCommands;
  tests: TestResult[];
}

/** The source as it was at `before`, and the files that were put back for it. Nothing if only tests have changed. */
export async function earlierSource(
  tested: Tested,
  before: string,
): Promise<{ commit: string; restored: string[] } | undefined> {
  const { repository } = tested.area;
  const side = await sideOf(tested);
  const changes = await changesBetween(repository, before, tested.commit);
  const removals: Edit[] = changes.flatMap(({ after }) =>
    after && !side.holds(after.path) ? { path: after.path } : [],
  );
  const returns = changes.flatMap(({ before: entry }) => (entry && !side.holds(entry.path) ? entry : []));
  const edits = [...removals, ...returns];
  if (edits.length === 0) return undefined;
  const sameTests =
    edits.length === changes.flatMap((change) => [change.before ?? [], change.after ?? []].flat()).length;
  return {
    commit: sameTests ? before : await commitEdits(repository, tested.commit, edits),
    restored: removals.map(({ path }) => path),
  };
}

/** Throws a `ToolError` for an edit that does not fit, or that changes a test. */
export async function editedSource(tested: Tested, edits: SourceEdit[]): Promise<string> {
  const { area, commit, tests } = tested;
  const { repository } = area;
  const side = await sideOf(tested);
  const texts = new Map<string, string>();
  for (const { path, old_text, new_text } of edits) {
    const text = texts.get(path) ?? (await repository.readFile(commit, path))?.toString();
    if (text === undefined) throw new ToolError(`this commit has no file ${path}.`);
    if (side.holds(path) && tests.some(({ file }) => file === path))
      throw new ToolError(`${path} holds tests. Change the code that they test.`);
    const asInFile = (part: string): string => (text.includes(old_text) ? part : part.replace(/\r?\n/g, '\r\n'));
    const parts = text.split(asInFile(old_text));
    if (parts.length !== 2)
      throw new ToolError(`\`old_text\` must be in ${path} once, and is ${parts.length - 1} times.`);
    if (old_text === new_text) throw new ToolError(`an edit of ${path} changes nothing.`);
    texts.set(path, parts.join(asInFile(new_text)));
  }
  const modeOf = async (path: string): Promise<string> =>
    (await repository.git(['--literal-pathspecs', 'ls-tree', commit, '--', path])).slice(0, 6);
  const files = await Promise.all(
    [...texts].map(async ([path, content]) => ({ path, content, mode: await modeOf(path) })),
  );
  return commitEdits(repository, commit, files);
}

async function sideOf({ area, commit, commands, tests }: Tested): Promise<TestSide> {
  return testSideOf(
    { area, commands, protection: { commit, tests } },
    new Set(await area.repository.listFiles(commit)),
  );
}
