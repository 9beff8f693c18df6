import { CHEATS, SHOP } from './cases';
import { makeProject, summary } from './harness';

const shop = makeProject(SHOP);

test.each(CHEATS)('is red on a commit that %s', async (_cheat, change, verdict) => {
  expect(summary(await shop.judge(change))).toMatch(verdict);
});
