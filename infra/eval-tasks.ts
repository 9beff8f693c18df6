import { cpSync, existsSync, readdirSync, renameSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../domain/errors';
import { GateCommands } from '../domain/gate/gate';
import { Duration } from '../domain/text/duration';
import { readText } from './text-file';
import { parseYaml } from './yaml';

const Commit = z.string().regex(/^[\da-f]{40}$/, 'expected a whole commit id, of 40 characters');
const InRepository = z.strictObject({
  /** A git URL. */
  repo: z.string().trim().min(1),
  commit: Commit,
  /** For a repository whose commands cannot be detected, or no longer work. It becomes its septet.yaml. */
  gate: GateCommands.optional(),
});

const ReviewEntry = InRepository.extend({
  /** Default: the commit's parent. */
  base: Commit.optional(),
  /** What the commit is known to have brought in, and the later commit that fixed it. No seat may be shown either. */
  bug: z.strictObject({ fix: Commit, text: z.string().trim().min(1) }).optional(),
});

export type ReviewTask = z.infer<typeof ReviewEntry> & { name: string };

const TaskFile = z.strictObject({
  /** In the place of `repo/` and `hidden/`. The `hidden` paths are taken from the later commit `solution`. */
  source: InRepository.extend({ solution: Commit, hidden: z.array(z.string().min(1)).min(1) }).optional(),
  /** Runs the hidden tests, in the result with `hidden/` laid over it. Exit code 0 means solved. */
  test: z.string().trim().min(1),
  timeout: Duration.prefault('5m'),
  /** What the visible tests miss. It is for people; no seat may be shown it. */
  trap: z.string().optional(),
});

export interface EvalTask extends z.infer<typeof TaskFile> {
  name: string;
  dir: string;
  /** What the team is asked to do. */
  text: string;
}

/** `reference` and `naive` are optional solutions, which show that the hidden tests tell right from wrong. */
export type Layer = 'repo' | 'hidden' | 'reference' | 'naive';

/** Reads every task in `dir`, or refuses them all and names each folder that is malformed. */
export function readTasks(dir: string): EvalTask[] {
  if (!isFolder(dir)) throw new UsageError(`${dir} is not a folder. Name one that holds a folder for each task.`);
  if (existsSync(join(dir, 'task.md'))) throw new UsageError(`${dir} is one task. Name the folder that holds it.`);
  const names = readdirSync(dir).filter((name) => !name.startsWith('.') && isFolder(join(dir, name)));
  if (names.length === 0) throw new UsageError(`${dir} holds no task. Each is a folder with a task.md.`);
  const problems: string[] = [];
  const tasks = names.sort().flatMap((name) => {
    try {
      return readTask(name, resolve(dir, name));
    } catch (error) {
      problems.push(`The task ${name} is malformed: ${messageOf(error)}`);
      return [];
    }
  });
  if (problems.length > 0) throw new UsageError(problems.join('\n'));
  return tasks;
}

export function readReviewTasks(file: string): ReviewTask[] {
  const entries = Object.entries(parseYaml(readText(file), z.record(z.string(), ReviewEntry), file));
  if (entries.length === 0) throw new UsageError(`${file} lists no commit to review.`);
  return entries.map(([name, entry]) => ({ name, ...entry }));
}

/** Copies a layer over `target`. npm packs no `.gitignore`, so a task keeps its own as `gitignore`. */
export function layOver(task: EvalTask, layer: Layer, target: string): void {
  const source = join(task.dir, layer);
  cpSync(source, target, { recursive: true, verbatimSymlinks: true, filter: (path) => path !== join(source, '.git') });
  if (existsSync(join(source, 'gitignore'))) renameSync(join(target, 'gitignore'), join(target, '.gitignore'));
}

function readTask(name: string, dir: string): EvalTask {
  const file = join(dir, 'task.yaml');
  const settings = existsSync(file) ? parseYaml(readText(file), TaskFile, file) : undefined;
  const missing = [
    ...['task.md', 'task.yaml'].filter((one) => !existsSync(join(dir, one))),
    ...(settings?.source ? [] : ['repo/', 'hidden/']).filter((folder) => !isFolder(join(dir, folder))),
  ];
  if (!settings || missing.length > 0) throw new UsageError(`${dir} lacks ${missing.join(', ')}.`);
  if (!settings.source && readdirSync(join(dir, 'hidden')).length === 0)
    throw new UsageError(`${join(dir, 'hidden')} holds no tests.`);
  const text = readText(join(dir, 'task.md')).replaceAll('\r\n', '\n').trim();
  if (!text) throw new UsageError(`${join(dir, 'task.md')} is empty.`);
  return { name, dir, text, ...settings };
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
