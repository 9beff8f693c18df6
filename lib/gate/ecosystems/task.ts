// A task such as `make test` is the project's own word on how it is tested. But many also install, lint or start
// containers, so where detection knows the project, the task is used only when it adds something and can run as it is.
import { posix } from 'node:path';
import { folderIn, valuesOf, type Call } from '../evidence/recipe';
import { testTask } from '../evidence/tasks';
import type { Project } from '../project';
import type { Found } from './ecosystem';

/** Programs that are there once the project's own setup has run. */
const AT_HAND =
  /^(\.\/.*|[\w.-]+\/.*\.(sh|py)|(ba)?sh|g?cc|[gc]\+\+|clang.*|ar|go|cargo|python3?|pytest|node|npm|mkdir|cp|mv|ln|cat|touch|chmod|sed|diff|cmp|test)( |$)/;
const NEEDS_MORE =
  /\b(install|get|ci|run \S+@|tox|nox|venv|docker|(py|es)?lint|clippy|fmt|cover(age)?|flake8|black|isort|ruff|mypy|pyright|prettier)\b/;
const ADDS_NOTHING = /^(echo|printf|rm|mkdir|set|true|go (vet|build|mod)|cargo (build|check))( |$)/;
/** With one of these, a makefile is a second way to build the same code. */
const BUILD_SYSTEM = /^(CMakeLists\.txt|meson\.build|configure\.ac|pom\.xml|build\.gradle(\.kts)?)$/;

/** What was found so far, with the test task of this folder where it belongs. */
export async function withTask(project: Project, found: Found[]): Promise<Found[]> {
  const { folder } = project;
  const task = await testTask(project);
  if (!task || found.some((outer) => !outer.ecosystem && folder.startsWith(outer.folder))) return found;
  const tested = found.filter(({ test }) => test);
  // An outer project's makefile for a part of it, as Go and Rust projects have.
  if (
    tested.some(
      (outer) =>
        outer.folder !== folder &&
        folder.startsWith(outer.folder) &&
        task.calls.some((call) => runs(outer, lineOf(call))),
    )
  )
    return found;

  const within = tested.filter((other) => other.folder.startsWith(folder));
  const isKnown = within.some((other) => other.folder === folder);
  const entersOther = (call: Call): boolean => {
    const entered = folderIn(call.folder, valuesOf(call.words, '-C')[0] ?? '');
    return within.some((other) => other.folder !== folder && entered.startsWith(other.folder));
  };
  const own = task.calls
    .filter((call) => !entersOther(call))
    .map(lineOf)
    .filter((line) => !ADDS_NOTHING.test(line));
  const addsTests = own.some((line) => !within.some((other) => runs(other, line)));
  const canRun = isKnown
    ? task.command.startsWith('make') &&
      !project.has(BUILD_SYSTEM) &&
      own.every((line) => AT_HAND.test(line) && !NEEDS_MORE.test(line))
    : !own.some((line) => /\b(docker|tox|nox)\b/.test(line));
  if (within.length > 0 && !(addsTests && canRun)) return found;

  const scripts = task.calls.flatMap(({ words }) => words.filter((path) => path.endsWith('.sh')));
  const text = [...own, ...(await Promise.all(scripts.map((path) => project.text(posix.normalize(path)))))].join('\n');
  const replaced = within.filter((other) => other.folder === folder && runs(other, text));
  return [
    ...found.map((each) => (replaced.includes(each) ? { ...each, test: undefined } : each)),
    { folder, test: task.command },
  ];
}

const lineOf = ({ words }: Call): string => words.join(' ');
const runs = ({ ecosystem }: Found, commands: string): boolean => !!ecosystem?.runner.test(commands);
