import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { collectGarbage } from '../../client/cli/collect-garbage';
import { recordOf } from '../../domain/run/record';
import { Home } from '../../infra/home';

jest.mock('../../activities/run/bundles');

test('gc frees a review and an answer, which have no work to lose, and keeps work that is on no branch', async () => {
  const begun = [
    { type: 'prepared', base: 'base', commands: {} },
    { type: 'phase', phase: 'gate', stage: 1, round: 1 },
  ];
  const journals = {
    answered: [...begun, { type: 'ended', status: 'answered' }],
    failed: [...begun, { type: 'ended', status: 'failed' }],
    reviewed: [
      { type: 'under-review', commit: 'of-a-fork', excuses: [] },
      ...begun,
      { type: 'ended', status: 'reviewed', commit: 'of-a-fork' },
    ],
  };
  const home = new Home(mkdtempSync(join(tmpdir(), 'gc-')));
  for (const runId of Object.keys(journals)) mkdirSync(home.runDir(runId), { recursive: true });
  const store: any = {
    runs: { get: async () => ({ host: home.id, repo: home.dir }) },
    record: async (runId) => recordOf(journals[runId]),
  };
  expect(await collectGarbage(home, store)).toMatchObject({
    freed: ['answered', 'reviewed'],
    kept: [{ runId: 'failed' }],
  });
});
