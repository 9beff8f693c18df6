import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { copyBuild, SABOTAGE, type Sabotage } from '../../chaos/sabotage';
import { KINDS, scenarioOf } from '../../chaos/schedule';
import { campaign, chaos, TIMEOUT_MS } from './command';

campaign(
  'slow: four runs are delivered through every kind of fault, with no violation',
  async () => {
    const { code, stdout, stderr } = await chaos('--runs 4 --seed 370');
    expect(JSON.parse(stdout || JSON.stringify(stderr))).toEqual({ runs: 4, faults: 33, delivered: 4, violations: [] });
    for (const kind of KINDS) expect(stderr).toContain(`${kind} at`);
    expect(code).toBe(0);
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

test.each(Object.keys(SABOTAGE) as Sabotage[])('the build still holds the %s that sabotage takes out', (safeguard) => {
  expect(() => copyBuild(mkdtempSync(join(tmpdir(), 'sabotage-')), safeguard)).not.toThrow();
});
