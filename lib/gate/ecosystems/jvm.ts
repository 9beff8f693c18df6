import { folderIn } from '../evidence/recipe';
import type { Ecosystem } from './ecosystem';

/** Maven fetches its test runner only on the way to running tests, so setup asks it for a test that does not exist. */
const FETCH = "-B -q test '-Dtest=*Test*#none' -Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false";

export const maven: Ecosystem = {
  manifest: /^pom\.xml$/,
  runner: /\bmvnw?\b/,
  tests: /(^|\/)src\/test\//,
  async includes(outer, folder) {
    const modules = (await outer.text('pom.xml')).matchAll(/<(?:module|subproject)>\s*([^<]*?)(?:\/[^/<]*\.xml)?\s*</g);
    return [...modules].some(([, path]) => folder.startsWith(folderIn('', path!)));
  },
  async detect(project) {
    const mvn = project.has('mvnw') ? './mvnw' : 'mvn';
    return { setup: `${mvn} ${FETCH}`, test: `${mvn} -B --offline test` };
  },
};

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
