import type { TestRepo } from '../support/repo';
import { useRig } from '../support/runs';
import { PROJECT } from '../support/team';

const rig = useRig('shared worker');
const files = { ...PROJECT, '.husky/pre-commit': 'exit 1\n' };
const hooksOff = (repo: TestRepo) => ({ repos: { [repo.dir]: { hooks: false } } });

test('hooks: false gets past a hook that rejects every commit, and the plan says so', async () => {
  const run = await rig.start({ files, config: (_team, repo) => hooksOff(repo), approvePlan: false });
  const { id, body } = await run.question();
  expect(body).toContain('commit hooks do not run');
  await run.septet.approve(run.runId, { question: id });
  await run.delivered();
});

test('hooks that are turned off after the plan was shown are in the report', async () => {
  const run = await rig.start({ files, approvePlan: false });
  const { id, body } = await run.question();
  expect(body).not.toContain('commit hooks');
  run.configure(hooksOff(run.repo));
  await run.septet.approve(run.runId, { question: id });
  await run.delivered();
  expect(await run.septet.report(run.runId)).toContain('commit hooks do not run');
});
