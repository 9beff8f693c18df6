import { CHEATS, FAILS, makeShop } from './cases';
import { summary } from './harness';

const judge = makeShop();

test.each(CHEATS)('is red on a commit that %s', async (_cheat, change, verdict) => {
  expect(summary(await judge(change, verdict === FAILS))).toMatch(verdict);
});
