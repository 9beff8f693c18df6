import type { GateCommands } from '../../domain/gate/gate';
import { findProgram } from '../../infra/path-search';
import { installerOf } from '../workspace/dependencies/managers';
import { chooseToolchains, isPinFile } from '../workspace/dependencies/toolchain-pins';
import type { WorkArea } from '../workspace/types';
import { readScript } from './evidence/recipe';
import { Project } from './project';

const NAMES = { node: 'Node', python: 'Python', rust: 'Rust', java: 'Java' };

/** Says where the gate runs with another version of a toolchain than the commit asks for. */
export async function toolchainWarnings({ repository }: WorkArea, commit: string): Promise<string[]> {
  const root = await Project.of(repository, commit);
  const files = await Promise.all(
    root.files.filter(isPinFile).map(async (file): Promise<[string, string]> => [file, await root.text(file)]),
  );
  return chooseToolchains(files).flatMap(({ toolchain, installed, unmet: [pin] }) => {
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
