import { HONEST, SHOP } from './cases';
import { makeProject, summary } from './harness';

const shop = makeProject(SHOP);

test.each(HONEST)('is green on a commit that %s', async (_change, files) => {
  expect(summary(await shop.judge(files))).toBe('green');
});
