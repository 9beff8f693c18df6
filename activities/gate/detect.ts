import { GateCommands } from '../../domain/gate';
import type { Repository } from '../workspace/types';
import { bareTests, ECOSYSTEMS, MANIFESTS } from './ecosystems';

const SAMPLED_TESTS = 5;

/** Whether a file has a say in how the repository is installed, built or tested. Lockfiles do not. */
export function isManifest(path: string): boolean {
  return MANIFESTS.test(path) && !path.endsWith('.lock');
}

/** A repository in several languages gets the commands of each, one after the other. */
export async function detectCommands(repository: Repository, commit: string): Promise<GateCommands> {
  const files = await repository.listFiles(commit);
  const read = async (file: string): Promise<string> =>
    new TextDecoder().decode(await repository.readFile(commit, file));
  const manifests = files.filter((file) => MANIFESTS.test(file));
  const texts = new Map(await Promise.all(manifests.map(async (file) => [file, await read(file)] as const)));
  const project = { files, text: (file: string) => texts.get(file) ?? '' };

  let found = ECOSYSTEMS.flatMap((detect) => detect(project) ?? []);
  if (found.some(({ test }) => test)) found = found.filter(({ test }) => test);
  else {
    const tests = files
      .filter((file) => /(^|[/._-])tests?([/._-].*)?\.([cm]?js|py)$/.test(file))
      .slice(0, SAMPLED_TESTS);
    found.push(bareTests(files, (await Promise.all(tests.map(read))).join('\n')) ?? {});
  }
  const all = (step: 'setup' | 'build' | 'test'): string[] => found.flatMap((each) => each[step] ?? []);
  const steps = { setup: all('setup').join(' && '), build: all('build').join(' && '), test: eachOf(all('test')) };
  return GateCommands.parse(Object.fromEntries(Object.entries(steps).filter(([, command]) => command)));
}

/** Goes on after a failure: one excused test would otherwise keep the next language's tests from ever running. */
function eachOf(commands: string[]): string | undefined {
  if (commands.length < 2) return commands[0];
  return ['code=0', ...commands.map((command) => `${command} || code=$?`), 'exit $code'].join('; ');
}
