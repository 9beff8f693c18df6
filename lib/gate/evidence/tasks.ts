import { z } from 'zod';
import { readYaml } from '../../../infra/yaml-document';
import { readLeniently, table, tableOf, Text, Texts } from '../../workspace/dependencies/manifests';
import { type Project } from '../project';
import { readScript, type Recipe } from './recipe';

export const TASK_FILE = /^((GNUm|M|m)akefile|\.?[Jj]ustfile|Taskfile\.ya?ml)$/;

export interface Task extends Recipe {
  /** Such as `make test`. */
  command: string;
}

type Rules = Map<string, { needs: string[]; script: string }>;

const TEST_TASKS = ['test', 'tests', 'check'];
/** Variables that are made of each other can double with each line. */
const MAX_VALUE_LENGTH = 10_000;

const Taskfile = z.object({
  env: tableOf(Text),
  tasks: tableOf(table({ deps: Texts, cmds: Texts, cmd: Texts })),
});

/** The task with which make, just or Task tests the project, with the commands of all that it depends on. */
export async function testTask(project: Project): Promise<Task | undefined> {
  for (const file of project.files.filter((name) => TASK_FILE.test(name))) {
    const program = /make|just|task/.exec(file.toLowerCase())![0];
    const { rules, env } = (program === 'task' ? readTaskfile : readRules)(await project.text(file));
    const name = TEST_TASKS.find((each) => rules.has(each));
    if (!name) continue;
    const calls = linesOf(rules, name).flatMap((line) => readScript(line, project.folder, env));
    return { command: `${program} ${name}`, calls };
  }
  return undefined;
}

function linesOf(rules: Rules, name: string, seen = new Set<string>()): string[] {
  const rule = !seen.has(name) && rules.get(name);
  seen.add(name);
  return rule ? [...rule.needs.flatMap((each) => linesOf(rules, each, seen)), ...rule.script.split('\n')] : [];
}

/** Reads a makefile or a justfile. Variables are filled in where they are plain text. */
function readRules(source: string): { rules: Rules; env: Record<string, string> } {
  // A recipe goes on after a blank line, a comment or a condition.
  const text = source.replaceAll('\\\n', ' ').replace(/^((#|(ifn?(eq|def)|else|endif)\b(?! *:)).*)?\n/gm, '');
  const variables = new Map(Object.entries({ MAKE: 'make', CC: 'cc', CXX: 'c++' }));
  const fill = (part: string): string =>
    part.replace(/\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}/g, (_all, make, just) => variables.get(make ?? just) ?? '$_');
  const env: Record<string, string> = {};
  for (const [, exported, name, value] of text.matchAll(/^(export +)?(\w+) *[:?]?= *(.*)$/gm)) {
    variables.set(name!, fill(value!.replace(/^(["'])(.*)\1$/, '$2')).slice(0, MAX_VALUE_LENGTH));
    if (exported) env[name!] = variables.get(name!)!;
  }
  const rules: Rules = new Map();
  for (const [, names, needs, script] of text.matchAll(/^@?([\w$][^:#\n]*)::?(?!:?=)([^#\n]*).*((?:\n[ \t].*)*)/gm)) {
    if (needs!.includes('=')) continue;
    for (const name of fill(names!).trim().split(/\s+/)) {
      const known = rules.get(name) ?? { needs: [], script: '' };
      const [others = '', ...inline] = fill(needs!).split(';');
      const lines = [known.script, inline.join(';'), fill(script!)].join('\n').replace(/^[ \t]*[@+-]*/gm, '');
      rules.set(name, { needs: [...known.needs, ...others.split(/\s+/)], script: lines });
    }
  }
  return { rules, env };
}

function readTaskfile(text: string): { rules: Rules; env: Record<string, string> } {
  const { env, tasks } = readLeniently(Taskfile, () => readYaml(text));
  const rules = Object.entries(tasks).map(([name, { deps, cmds, cmd }]) => {
    return [name, { needs: deps, script: [...cmds, ...cmd].join('\n').replace(/\{\{.*?\}\}/g, '$$_') }] as const;
  });
  return { rules: new Map(rules), env };
}
