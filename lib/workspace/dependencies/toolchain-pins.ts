// A repository's pins only choose among the versions that the person has installed. They never name a path.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import satisfies from 'semver/functions/satisfies';
import validRange from 'semver/ranges/valid';
import { z } from 'zod';
import { defaultVersion, isShimmed, managedVersions, type Installed, type Toolchain } from '../../sandbox/versions';
import { parsePackageJson, readToml, table, tableOf, Text, Texts } from './manifests';
import { textAt } from './place';

interface Pin {
  toolchain: Toolchain;
  /** As its file has it. */
  wanted: string;
  file: string;
  /** It says what the project needs, and not only what its developers use. */
  isRange?: boolean;
}

export interface Choice {
  toolchain: Toolchain;
  installed?: Installed;
  unmet: Pin[];
}

type Reader = (text: string) => Omit<Pin, 'file'>[];

const TOOLS: Record<string, Toolchain> = { node: 'node', nodejs: 'node', python: 'python', rust: 'rust', java: 'java' };

const firstLine =
  (toolchain: Toolchain): Reader =>
  (text) => [{ toolchain, wanted: /^[ \t]*([^#\s]+)/m.exec(text)?.[1] ?? '' }];

const byName = (entries: string[][]): ReturnType<Reader> =>
  entries.flatMap(([name = '', wanted = '']) =>
    Object.hasOwn(TOOLS, name) ? { toolchain: TOOLS[name]!, wanted } : [],
  );

const byLine: Reader = (text) => byName(text.split('\n').map((line) => line.trim().split(/[\s=]+/)));

const NodeVersion = table({ node: Text });
const Mise = z.object({ tools: tableOf(Texts) });
const RustToolchain = z.object({ toolchain: table({ channel: Text }) });
const Pyproject = z.object({
  project: table({ 'requires-python': Text }),
  tool: table({ poetry: table({ dependencies: table({ python: Text }) }) }),
});

const mise: Reader = (text) =>
  byName(Object.entries(readToml(Mise, text).tools).map(([name, list]) => [name, ...list]));
const rustup: Reader = (text) =>
  text.includes('[')
    ? [{ toolchain: 'rust', wanted: readToml(RustToolchain, text).toolchain.channel }]
    : firstLine('rust')(text);

const READERS: Record<string, Reader> = {
  '.nvmrc': firstLine('node'),
  '.node-version': firstLine('node'),
  '.python-version': firstLine('python'),
  '.java-version': firstLine('java'),
  'rust-toolchain': rustup,
  'rust-toolchain.toml': rustup,
  '.sdkmanrc': byLine,
  '.tool-versions': byLine,
  'mise.toml': mise,
  '.mise.toml': mise,
  'package.json': (text) => {
    const { volta, engines } = parsePackageJson(text) ?? {};
    return [
      { toolchain: 'node', wanted: NodeVersion.parse(volta).node },
      { toolchain: 'node', wanted: NodeVersion.parse(engines).node, isRange: true },
    ];
  },
  'pyproject.toml': (text) => {
    const { project, tool } = readToml(Pyproject, text);
    return [
      { toolchain: 'python', wanted: project['requires-python'] || tool.poetry.dependencies.python, isRange: true },
    ];
  },
};

/** Pins count at the root and one folder down, where a repository with several projects has them. */
export function isPinFile(path: string): boolean {
  return (
    Object.hasOwn(READERS, basename(path)) &&
    /^((?!node_modules|examples?\/|docs?\/|tests?\/|website\/)[^./][^/]*\/)?[^/]+$/.test(path)
  );
}

/** `files` are the pin files with their texts. */
export function chooseToolchains(files: [string, string][]): Choice[] {
  const pins = files
    .flatMap(([file, text]) => READERS[basename(file)]!(text.replace(/^\uFEFF/, '')).map((pin) => ({ ...pin, file })))
    .filter(({ wanted }) => wanted && !/^(system|latest|node|lts\/\*|lts)$/.test(wanted))
    .sort((a, b) => Number(a.file.includes('/')) - Number(b.file.includes('/')));
  return [...new Set(pins.map(({ toolchain }) => toolchain))].map((toolchain) =>
    choose(
      toolchain,
      pins.filter((pin) => pin.toolchain === toolchain),
    ),
  );
}

/** The version that meets every pin; else one of the pinned series; else any that the project can run on. */
function choose(toolchain: Toolchain, pins: Pin[]): Choice {
  const usual = defaultVersion(toolchain);
  const all = [...(usual ? [usual] : []), ...managedVersions(toolchain)];
  const series = toolchain === 'node' || toolchain === 'java' ? /\d+/ : /\d+\.\d+/;
  const needs = pins.filter(({ isRange }) => isRange);
  const nearby = pins.map((pin) =>
    pin.isRange ? pin : { ...pin, wanted: series.exec(pin.wanted)?.[0] ?? pin.wanted },
  );
  const meeting = (wanted: Pin[]): Installed | undefined =>
    all.find(({ version }) => wanted.every((pin) => meets(version, pin)));
  const installed = meeting(pins) ?? meeting(nearby) ?? meeting(needs) ?? usual;
  return { toolchain, installed, unmet: pins.filter((pin) => !installed || !meets(installed.version, pin)) };
}

const NODE_RELEASES: Record<string, string> = { gallium: '16', hydrogen: '18', iron: '20', jod: '22', krypton: '24' };

function meets(version: string, { toolchain, wanted, isRange }: Pin): boolean {
  if (!isRange) {
    const named = wanted.replace(/^lts\/(.*)/, (all, name: string) => NODE_RELEASES[name.toLowerCase()] ?? all);
    const number = toolchain === 'rust' ? named : (/(?<![\d.])(?:1\.(?=8))?(\d+(\.\d+)*)/.exec(named)?.[1] ?? named);
    return `${version}.`.startsWith(`${number}.`);
  }
  // Python's `>3.9` takes 3.9.1, and its `~=3.9` takes 3.12.
  const range = wanted
    .replace(/~= *(\d+\.\d+)(?![.\d])/g, '^$1')
    .replace(/~=/g, '~')
    .replace(/!= *[\d.*]+|==|,/g, ' ')
    .replace(toolchain === 'python' ? />(?!=)/g : /^$/, '>=');
  return !validRange(range) || satisfies(version, range, { loose: true });
}

/** The variables that make commands in a checkout use the versions that it pins. `PATH` holds only what goes first. */
export function pinnedEnv(dir: string): { path: string[]; env: Record<string, string> } {
  const namesIn = (folder: string): string[] =>
    readdirSync(join(dir, folder), { withFileTypes: true }).flatMap((entry) => {
      if (!entry.isDirectory()) return `${folder}${entry.name}`;
      return !folder && isPinFile(`${entry.name}/.nvmrc`) ? namesIn(`${entry.name}/`) : [];
    });
  const files = namesIn('').filter(isPinFile);
  const path: string[] = [];
  const env: Record<string, string> = {};
  for (const { toolchain, installed, unmet } of chooseToolchains(files.map((file) => [file, textAt(dir, file)]))) {
    if (!installed) continue;
    const { version, prefix } = installed;
    const isAnother = prefix !== defaultVersion(toolchain)?.prefix;
    if (toolchain === 'rust') env.RUSTUP_TOOLCHAIN = basename(prefix);
    else if (isAnother || isShimmed(toolchain)) path.push(join(prefix, 'bin'));
    if (toolchain === 'java' && isAnother) env.JAVA_HOME = prefix;
    // uv would download the pinned version for every checkout, though this one will do.
    if (toolchain === 'python' && unmet.length > 0 && !unmet.some(({ isRange }) => isRange)) env.UV_PYTHON = version;
  }
  return { path, env };
}
