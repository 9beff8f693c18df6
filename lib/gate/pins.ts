import type { GateCommands } from '../../domain/gate/gate';
import { findProgram } from '../../infra/path-search';
import { defaultVersion, type Toolchain } from '../sandbox/versions';
import { installerOf } from '../workspace/dependencies/managers';
import { chooseToolchains, isPinFile, type Choice } from '../workspace/dependencies/toolchain-pins';
import type { Repository, WorkArea } from '../workspace/types';
import { readScript } from './evidence/recipe';
import { Project } from './project';

const NAMES = { node: 'Node', python: 'Python', rust: 'Rust', java: 'Java', go: 'Go' };
const CALLED_BY: Record<Toolchain, RegExp> = {
  node: /\b(node|npm|npx|yarn|pnpm)\b/,
  python: /\b(python3?|pytest|pip|uv|poetry)\b/,
  rust: /\bcargo\b/,
  java: /\b(mvnw?|gradlew?|javac?)\b/,
  go: /\bgo\b/,
};

async function choicesAt(repository: Repository, commit: string): Promise<Choice[]> {
  const root = await Project.of(repository, commit);
  const pinFiles = root.files.filter(isPinFile);
  return chooseToolchains(
    await Promise.all(pinFiles.map(async (file): Promise<[string, string]> => [file, await root.text(file)])),
  );
}

/** The toolchains that the commit pins or the commands call, each with the version that commands get. */
export async function toolchainVersions(
  repository: Repository,
  commit: string,
  commands: GateCommands,
): Promise<string[]> {
  const choices = await choicesAt(repository, commit);
  const script = [commands.setup, commands.build, commands.test].join('\n');
  return (Object.keys(CALLED_BY) as Toolchain[]).flatMap((toolchain) => {
    const chosen = choices.find((choice) => choice.toolchain === toolchain)?.installed;
    const installed = chosen ?? (CALLED_BY[toolchain].test(script) && defaultVersion(toolchain));
    return installed ? `${NAMES[toolchain]} ${installed.version}` : [];
  });
}

/** Says where the gate runs with another version of a toolchain than the commit asks for. */
export async function toolchainWarnings({ repository }: WorkArea, commit: string): Promise<string[]> {
  return (await choicesAt(repository, commit)).flatMap(({ toolchain, installed, unmet: [pin] }) => {
    if (!pin || !installed) return [];
    return `${pin.file} asks for ${NAMES[toolchain]} ${pin.wanted.slice(0, 80)}, which is not installed. Commands run with ${installed.version}.`;
  });
}

/** What a program needs beside itself. */
const ALSO_NEEDS: Record<string, string[]> = {
  './mvnw': ['java'],
  './gradlew': ['java'],
  mvn: ['java'],
  gradle: ['java'],
  npm: ['node'],
  cargo: ['cc'],
  cmake: ['cc', 'make'],
  meson: ['cc', 'ninja'],
};

const TOOLCHAIN =
  /^(node|npm|python3|go|cargo|java|mvn|gradle|make|just|task|cmake|ctest|meson|autoreconf|bundle|composer|dotnet|mix)$/;

/** The programs that the gate's commands expect on the machine. Others may come from setup, which has not run. */
export function programsNeeded({ setup = '', build = '', test = '' }: GateCommands): string[] {
  const called = readScript([setup, build, test].join('\n'), '').map(({ words }) => words[0]!);
  const programs = called.map((name) => (findProgram(name) ? name : (installerOf(name) ?? name)));
  const needs = (name: string): string[] => [
    ...(TOOLCHAIN.test(name) ? [name] : []),
    ...(Object.hasOwn(ALSO_NEEDS, name) ? ALSO_NEEDS[name]! : []),
  ];
  return [...new Set(programs.flatMap(needs))];
}
