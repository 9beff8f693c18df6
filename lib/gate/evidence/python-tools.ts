// tox, nox and Hatch each describe an environment and its commands. Here that becomes a `pip install` and the commands.
import { z } from 'zod';
import { quote } from '../../../domain/text/shell';
import { readToml, table, tableOf, Text, Texts } from '../../workspace/dependencies/manifests';
import { type Project } from '../project';
import { readScript, type Recipe } from './recipe';

interface Environment {
  deps?: string[];
  extras?: string[];
  groups?: string[];
  env?: Record<string, string>;
  commands: string[];
}

const ToxEnvironment = table({
  deps: Texts,
  extras: Texts,
  dependency_groups: Texts,
  set_env: tableOf(Text),
  commands: z.array(z.array(z.union([z.string(), table({ default: Texts })]))).catch([]),
});
const Tox = table({ legacy_tox_ini: Text, env_run_base: ToxEnvironment });

const HatchEnvironment = table({
  dependencies: Texts,
  'extra-dependencies': Texts,
  features: Texts,
  'dependency-groups': Texts,
  'env-vars': tableOf(Text),
  'default-args': Texts,
  scripts: tableOf(Texts),
});
const Hatch = table({ envs: tableOf(HatchEnvironment) });

const Script = z.union([
  z.string(),
  table({ cmd: Texts, shell: Text }).transform(({ cmd, shell }) => shell || cmd.join(' ')),
]);
const Tools = z.object({
  tool: table({
    tox: Tox,
    hatch: Hatch,
    pdm: table({ scripts: tableOf(Script) }),
    poe: table({ tasks: tableOf(Script) }),
    taskipy: table({ tasks: tableOf(Script) }),
  }),
});

export async function pythonToolRecipes(project: Project): Promise<Recipe[]> {
  const [pyproject, toxIni, toxToml, setupCfg, hatchToml, noxfile] = await Promise.all(
    ['pyproject.toml', 'tox.ini', 'tox.toml', 'setup.cfg', 'hatch.toml', 'noxfile.py'].map((file) =>
      project.text(file),
    ),
  );
  const { tox, hatch, pdm, poe, taskipy } = readToml(Tools, pyproject!).tool;
  const environments = [
    ...[toxIni!, tox.legacy_tox_ini, setupCfg!].flatMap(fromToxIni),
    ...[readToml(Tox, toxToml!), tox].map(({ env_run_base }) => fromToxToml(env_run_base)),
    ...[readToml(Hatch, hatchToml!), hatch].flatMap(fromHatch),
    ...fromNox(noxfile!),
    ...[pdm.scripts, poe.tasks, taskipy.tasks].map(({ test = '' }) => ({ commands: [test] })),
  ];
  return environments.map((environment) => recipeOf(environment, project.folder));
}

function recipeOf({ deps = [], extras = [], groups = [], env = {}, commands }: Environment, folder: string): Recipe {
  const packages = [
    ...deps.map(substituted).map((dep) => (dep.startsWith('-') ? dep : quote(dep))),
    ...extras.map((extra) => quote(`.[${extra}]`)),
    ...groups.map((group) => `--group ${quote(group)}`),
  ];
  const script = [`pip install ${packages.join(' ')}`, ...commands.map(substituted)].join('\n');
  const values = Object.entries(env).map(([name, value]) => [name, substituted(value)]);
  return { calls: readScript(script, folder, Object.fromEntries(values)) };
}

/** Fills in what tox and Hatch write in braces, as for a call with no arguments. */
function substituted(text: string): string {
  return text
    .replace(/\{(toxinidir|tox_root|root)\}/g, '.')
    .replace(/\{env_?python\}/g, 'python')
    .replace(/\{\/\}/g, '/')
    .replace(/\{(?:(?:pos)?args|env:\w+)(?::([^{}]*))?\}/g, '$1')
    .replace(/\{[^{}]*\}/g, '$$_');
}

/** The sections of a file in the format of Python's configparser, whose values go on over indented lines. */
export function readIni(text: string): Map<string, Map<string, string[]>> {
  const sections = text
    .replace(/(^|[ \t])#.*/gm, '')
    .replaceAll('\\\n', ' ')
    .split(/^(?=\[)/m);
  return new Map(
    sections.map((section) => {
      const entries = [...section.matchAll(/^([\w.-]+) *[=:](.*(?:\n(?:[ \t].*)?$)*)/gm)];
      const lines = (value: string): string[] => value.split('\n').flatMap((line) => line.trim() || []);
      return [/^\[(.*)\]/.exec(section)?.[1] ?? '', new Map(entries.map(([, key, value]) => [key!, lines(value!)]))];
    }),
  );
}

const CONDITION = /^([\w{},!.-]+): +/;

function fromToxIni(text: string): Environment[] {
  const sections = readIni(text);
  const referred = (line: string): string[] => {
    const [, section = '', key = ''] = /^\{\[(.*)\](\w+)\}$/.exec(line) ?? [];
    return sections.get(section)?.get(key) ?? [line];
  };
  const names = [...sections.keys()].filter((name) => /^testenv(:(py|test|unit).*)?$/.test(name));
  return names.map((name) => {
    const lines = (...keys: string[]): string[] =>
      keys.flatMap((key) => sections.get(name)?.get(key) ?? sections.get('testenv')?.get(key) ?? []).flatMap(referred);
    const always = (...keys: string[]): string[] => lines(...keys).flatMap(unconditional);
    const variables = always('setenv', 'set_env').map((line) => /^(\w+) *= *(.*)/.exec(line)?.slice(1) ?? ['', '']);
    return {
      deps: always('deps'),
      extras: always('extras'),
      groups: always('dependency_groups').flatMap((line) => line.split(/, */)),
      env: Object.fromEntries(variables),
      commands: lines('commands').map((line) => line.replace(CONDITION, '').replace(/^- */, '')),
    };
  });
}

/** A line for a few environments is left out, unless they differ in its version alone: `django42: Django~=4.2`. */
function unconditional(line: string): string[] {
  const [, factor] = CONDITION.exec(line) ?? [];
  const rest = line.replace(CONDITION, '');
  if (!factor || /^(!.*|tests?|py\{?3.*,.*,.*)$/.test(factor)) return [rest];
  const [, stem] = /^([a-z]+)\d/.exec(factor) ?? [];
  const [name = ''] = /^[\w.-]+(?= *[<>=~])/.exec(rest) ?? [];
  return stem && stem !== 'py' && name.toLowerCase().startsWith(stem) ? [name] : [];
}

function fromToxToml({
  deps,
  extras,
  dependency_groups,
  set_env,
  commands,
}: z.infer<typeof ToxEnvironment>): Environment {
  const words = (command: (typeof commands)[number]): string[] =>
    command.flatMap((part) => (typeof part === 'string' ? substituted(part) || [] : part.default));
  const lines = commands.map((command) => words(command).map(quote).join(' '));
  return { deps, extras, groups: dependency_groups, env: set_env, commands: lines };
}

function fromHatch({ envs }: z.infer<typeof Hatch>): Environment[] {
  return ['hatch-test', 'test', 'tests', 'default'].flatMap((name) => {
    const own = envs[name];
    if (!own) return [];
    const isBuiltIn = name === 'hatch-test';
    const all = isBuiltIn || !envs.default ? [own] : [envs.default, own];
    const scripts = [own.scripts.test, own.scripts.run, ...Object.values(own.scripts)].flatMap((each) => each ?? []);
    return {
      deps: [
        ...all.flatMap((env) => [...env.dependencies, ...env['extra-dependencies']]),
        ...(isBuiltIn ? HATCH_TEST : []),
      ],
      extras: all.flatMap((env) => env.features),
      groups: all.flatMap((env) => env['dependency-groups']),
      env: Object.assign({}, ...all.map((env) => env['env-vars'])),
      commands: isBuiltIn ? [`pytest ${own['default-args'].join(' ')}`] : [scripts.find(mayTest) ?? 'pytest'],
    };
  });
}

/** The plugins that `hatch test` brings, and that tests or their settings may count on. */
const HATCH_TEST = ['pytest-mock', 'pytest-rerunfailures', 'pytest-xdist'];

const mayTest = (script: string): boolean => /pytest|unittest|manage\.py/.test(script);

function fromNox(text: string): Environment[] {
  const [session = ''] = /^def (tests?|unit\w*|pytest)\([^]*?(?=^\S.*\(|$(?![^]))/m.exec(text) ?? [];
  const calls = [...session.matchAll(/session\.(install|run)\(([^]*?)\)$/gm)].map(([, method, args]) => {
    // The texts in an inner call or a table are no arguments: `dependency_groups(PYPROJECT, "test")`.
    const own = args!.replace(/(["']).*?\1|\([^()]*(?:\)|$)|\{[^{}]*\}/g, (part, mark) => (mark ? part : ''));
    const words = [...own.matchAll(/(?<=^|,)\s*(["'])(.*?)\1/g)].map((found) => quote(found[2]!));
    return `${method === 'install' ? 'pip install ' : ''}${words.join(' ')}`;
  });
  return [{ commands: calls }];
}
