import { join } from 'node:path';
import { reviewTotals } from '../../../client/eval/review-totals';
import { readReviewTasks } from '../../../infra/eval-tasks';

test('a finding that nobody has labelled counts as wrong, and a bug that is found twice counts once', () => {
  const row = (runId: string, hasBug: boolean, ...known: boolean[]) => ({
    ...{ runId, task: runId, hasBug, finished: true, questions: 0, usd: 1, seconds: 1 },
    findings: known.map((one, at) => ({ id: `F${at + 1}`, title: 'A bug', severity: 'major', known: one })),
  });
  const rows = [row('a', true, true, true), row('b', true, false), row('c', true), row('d', false, false, false)];
  expect(reviewTotals(rows, {})).toMatchObject({ bugs: 3, found: 1, confirmed: 5, wrong: 3, precision: 0.4, usd: 4 });
  expect(reviewTotals(rows, { 'b/F1': 'known', 'd/F1': 'real' })).toMatchObject({
    ...{ found: 2, recall: 2 / 3, wrong: 1 },
    unlabelled: [{ key: 'd/F2' }],
  });
  expect(reviewTotals([row('d', false)], {})).toMatchObject({ recall: null, precision: null });
});

test('the list that ships can be read, and holds no commit twice', () => {
  const tasks = readReviewTasks(join(__dirname, '../../../eval/reviews.yaml'));
  expect(new Set(tasks.map(({ commit }) => commit)).size).toBe(32);
  expect(tasks.filter(({ bug }) => bug)).toHaveLength(22);
});
