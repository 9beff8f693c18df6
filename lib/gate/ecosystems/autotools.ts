import type { Ecosystem } from './ecosystem';

export const autotools: Ecosystem = {
  manifest: /^configure\.ac$/,
  runner: /\bmake check\b/,
  tests: /test/i,
  async detect(project) {
    if (project.has(/^(CMakeLists\.txt|meson\.build)$/)) return {};
    if (!(await project.grep('^(TESTS *\\+?=|check(-local)? *:)', '*Makefile.am', '*Makefile.in'))) return {};
    return {
      build: `${project.has('configure') ? '' : 'autoreconf --install && '}./configure && make`,
      test: 'make check',
    };
  },
};
