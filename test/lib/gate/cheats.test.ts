import { alternating, CHEATS, FAILS, makeShop } from './cases';
import { summary } from './harness';

const judge = makeShop();

test.each(alternating(CHEATS))('%sis red on a commit that %s', async (_tier, _cheat, change, verdict) => {
  expect(summary(await judge(change, verdict === FAILS))).toMatch(verdict);
});
