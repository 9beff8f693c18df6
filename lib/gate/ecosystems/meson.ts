import { buildFolder } from './cmake';
import type { Ecosystem } from './ecosystem';

export const meson: Ecosystem = {
  manifest: /^meson\.build$/,
  runner: /\bmeson test\b/,
  tests: /test/i,
  async detect(project) {
    // Beside these it is a second way to build the same code, or Python's build backend.
    if (project.has(/^(CMakeLists\.txt|pyproject\.toml)$/)) return {};
    if (!(await project.grep('^[[:space:]]*test *\\(', '*meson.build'))) return {};
    const folder = buildFolder(project);
    return {
      setup: project.has(/^subprojects\/[^/]+\.wrap$/) ? 'meson subprojects download' : undefined,
      build: `meson setup --reconfigure ${folder} && meson compile -C ${folder}`,
      test: `meson test -C ${folder} --print-errorlogs`,
    };
  },
};
