import type { Report } from '../../chaos/campaign';
import { campaign, chaos, TIMEOUT_MS } from './command';

async function checksThatFail(args: string): Promise<string[]> {
  const { code, stdout, stderr } = await chaos(args);
  // The reference run passes, so it takes the fault to expose the sabotage.
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('delivered: no faults') });
  const { faults, violations }: Report = JSON.parse(stdout);
  expect(faults).toBe(1);
  return violations.filter(({ run }) => run === 1).map(({ check }) => check);
}

// These two seeds strike while Code is in the middle of its first turn.
campaign(
  'without fencing, a thawed worker is caught at work beside its retry',
  async () => {
    const failed = await checksThatFail('--runs 1 --seed 172 --faults freeze-worker --sabotage fencing');
    expect(failed).toContain('command-ran-again');
  },
  TIMEOUT_MS,
);

campaign(
  'without checkpointing, a killed worker is caught asking and running again',
  async () => {
    const failed = await checksThatFail('--runs 1 --seed 32 --faults kill-worker --sabotage checkpointing');
    expect(failed).toEqual(expect.arrayContaining(['reply-asked-again', 'command-ran-again', 'delivery']));
  },
  TIMEOUT_MS,
);
