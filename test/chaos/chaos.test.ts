import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import type { Report } from './campaign';
import { KINDS, scenarioOf } from './schedule';

const TIMEOUT_MS = 720_000;
// The campaigns mostly wait for Temporal's timeouts, so they go side by side.
const campaign = process.platform === 'linux' ? test.concurrent : test.skip;

async function chaos(args: string): Promise<{ code: number; stdout: string; stderr: string }> {
  const child = spawn('npm', ['run', '--silent', 'chaos', '--', '--json', ...args.split(' ')]);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}

async function checksThatFail(args: string): Promise<string[]> {
  const { code, stdout, stderr } = await chaos(args);
  // The reference run passes, so it takes the fault to expose the sabotage.
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('delivered: no faults') });
  const { faults, violations }: Report = JSON.parse(stdout);
  expect(faults).toBe(1);
  return violations.filter(({ run }) => run === 1).map(({ check }) => check);
}

campaign(
  'four runs are delivered through every kind of fault, with no violation',
  async () => {
    const { code, stdout, stderr } = await chaos('--runs 4 --seed 370');
    expect(JSON.parse(stdout || JSON.stringify(stderr))).toEqual({ runs: 4, faults: 28, delivered: 4, violations: [] });
    for (const kind of KINDS) expect(stderr).toContain(`${kind} at`);
    expect(code).toBe(0);
  },
  TIMEOUT_MS,
);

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

test('a seed fixes the schedule, and another seed gives another', () => {
  expect(scenarioOf(7, 3, KINDS)).toEqual(scenarioOf(7, 3, KINDS));
  expect(scenarioOf(8, 3, KINDS).faults).not.toEqual(scenarioOf(7, 3, KINDS).faults);
});

test.each(['--runs 0', '--seed x', '--faults rain', '--sabotage all'])(
  '%s is refused before anything starts',
  async (args) => {
    expect(await chaos(args)).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(args.split(' ')[0]) });
  },
);
