import { commandLine, valuesOf } from '../evidence/recipe';
import { callsOf, type Ecosystem } from './ecosystem';

export const go: Ecosystem = {
  manifest: /^go\.mod$/,
  runner: /\b(go test|gotestsum)\b/,
  tests: /_test\.go$/,
  // `./...` stops at a module's edge, in a workspace too.
  includes: async () => false,
  async detect(_project, { recipes }) {
    const [own] = callsOf(recipes, go.runner).filter(({ words }) => !/integration|e2e/.test(words.join(' ')));
    const tags = valuesOf(own?.words ?? [], '-tags', '--tags').flatMap((value) => (value ? ['-tags', value] : []));
    return {
      setup: 'go mod download',
      // A lone main package would be written under its folder's name, which Go refuses where that folder is at the root.
      build: commandLine(['go', 'build', ...tags, '-o', '/dev/null', './...']),
      test: commandLine(['go', 'test', ...tags, './...'], own?.env),
    };
  },
};
