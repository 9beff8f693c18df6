import { z } from 'zod';
import { readToml, Texts } from '../../workspace/dependencies/manifests';
import { commandLine, folderIn, valuesOf } from '../evidence/recipe';
import { type Project } from '../project';
import { callsOf, type Ecosystem } from './ecosystem';

const Cargo = z.object({ workspace: z.object({ exclude: Texts }).optional() });

const manifestIn = async (project: Project, folder: string): Promise<z.infer<typeof Cargo>> =>
  readToml(Cargo, await project.text(`${folder}Cargo.toml`));

export const rust: Ecosystem = {
  manifest: /^Cargo\.toml$/,
  runner: /\bcargo (test|nextest run)\b/,
  tests: /\.rs$/,
  async includes(outer, folder) {
    const [{ workspace }, inner] = await Promise.all([manifestIn(outer, ''), manifestIn(outer, folder)]);
    return !!workspace && !inner.workspace && !workspace.exclude.some((path) => folder.startsWith(folderIn('', path)));
  },
  async detect(_project, { recipes }) {
    // The features of the first call for the whole project. Later ones tend to try corners, or need a nightly compiler.
    const [own] = callsOf(recipes, rust.runner).filter(
      ({ words }) => !words.some((word) => /^(-p|--(package|manifest-path|target|no-default-features))\b/.test(word)),
    );
    const named = valuesOf(own?.words ?? [], '--features', '-F').filter(Boolean);
    const features = own?.words.includes('--all-features')
      ? ['--all-features']
      : named.flatMap((list) => ['--features', list]);
    const test = ['cargo', 'test', '--workspace', ...features];
    return { setup: 'cargo fetch', build: commandLine([...test, '--no-run']), test: commandLine(test, own?.env) };
  },
};
