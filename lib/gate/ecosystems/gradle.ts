import type { Ecosystem } from './ecosystem';

export const gradle: Ecosystem = {
  manifest: /^(build|settings)\.gradle(\.kts)?$/,
  runner: /\bgradlew?\b/,
  tests: /(^|\/)src\/\w*[tT]est\//,
  includes: async (outer, folder) => !outer.has(`${folder}gradlew`),
  async detect(project) {
    if (project.has('pom.xml')) return {};
    const program = project.has('gradlew') ? './gradlew' : 'gradle';
    return { setup: `${program} --no-daemon testClasses`, test: `${program} --no-daemon --offline --continue test` };
  },
};
