import { z } from 'zod';
import { readYaml } from '../../../infra/yaml-document';
import { readLeniently, table, tableOf, Text, Texts } from '../../workspace/dependencies/manifests';
import { type Project } from '../project';
import { folderIn, readScript, type Recipe } from './recipe';

const CI_FILE = /^(\.(github|gitea|forgejo)\/workflows\/[^/]+\.ya?ml|\.gitlab-ci\.yml)$/;

const MAX_FILES = 20;
/** These run other suites than the one that every change must pass. */
const ASIDE =
  /release|publish|deploy|nightly|cron|schedul|bench|fuzz|e2e|integration|downstream|docs|windows|wasm|miri/i;

const Defaults = table({ run: table({ 'working-directory': Text }) });
const Workflow = z.object({
  env: tableOf(Text),
  defaults: Defaults,
  jobs: tableOf(
    table({
      env: tableOf(Text),
      defaults: Defaults,
      services: tableOf(table({ image: Text })),
      steps: z.array(table({ run: Text, env: tableOf(Text), 'working-directory': Text })).catch([]),
    }),
  ),
});

const GitlabJob = table({
  variables: tableOf(z.union([z.object({ value: Text }).transform(({ value }) => value), Text])),
  services: z.array(z.union([z.object({ name: Text }).transform(({ name }) => name), Text])).catch([]),
  before_script: Texts,
  script: Texts,
});

/** The jobs of the repository's CI files, those that are named for testing first. */
export async function ciRecipes(root: Project): Promise<Recipe[]> {
  const files = testsFirst(root.files.filter((file) => CI_FILE.test(file)).map((file) => [file, file]));
  const read = async (file: string): Promise<Recipe[]> => {
    const text = await root.text(file);
    const document = (): unknown => readYaml(text, { merge: true });
    return file === '.gitlab-ci.yml' ? gitlabJobs(document) : workflowJobs(document);
  };
  return (await Promise.all(files.slice(0, MAX_FILES).map(read))).flat();
}

function workflowJobs(document: () => unknown): Recipe[] {
  const workflow = readLeniently(Workflow, document);
  return testsFirst(Object.entries(workflow.jobs)).map((job) => ({
    services: Object.values(job.services).map(({ image }) => image),
    calls: job.steps.flatMap((step) => {
      const folder = [step, job.defaults.run, workflow.defaults.run].find((each) => each['working-directory']);
      const env = { ...workflow.env, ...job.env, ...step.env };
      return readScript(step.run, folderIn('', folder?.['working-directory'] ?? ''), env);
    }),
  }));
}

function gitlabJobs(document: () => unknown): Recipe[] {
  const [all, jobs] = [readLeniently(GitlabJob, document), readLeniently(tableOf(GitlabJob), document)];
  return testsFirst(Object.entries(jobs)).map((job) => ({
    services: [...all.services, ...job.services],
    calls: readScript([...all.before_script, ...job.before_script, ...job.script].join('\n'), '', {
      ...all.variables,
      ...job.variables,
    }),
  }));
}

function testsFirst<T>(named: [string, T][]): T[] {
  const rank = (name: string): number => (/(^|\/)(unit[-_]?)?tests?(\.|$)/.test(name) ? 0 : /test/.test(name) ? 1 : 2);
  return named
    .filter(([name]) => !ASIDE.test(name))
    .sort(([a], [b]) => rank(a) - rank(b))
    .map(([, value]) => value);
}
