import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { extensions } from '../../bench/cache';
import { asJson, asTable } from '../../bench/harness/report';
import { measure } from '../../bench/step';

test('slow: steps are timed on a real run, and a missing peer gives null with the reason', async () => {
  const figures = await measure({ early: 20, late: 40, peer: () => Promise.reject(new Error('No peer here.')) });
  expect(JSON.parse(asJson(figures))).toMatchObject({
    stepVsPi: null,
    addedLateMs: expect.any(Number),
    stepMs: expect.any(Number),
    bareStepMs: expect.any(Number),
    reasons: { stepVsPi: 'No peer here.' },
  });
  const { addedEarlyMs: early, addedLateMs: late } = figures as Record<string, number>;
  expect(figures.stepGrowth).toEqual(early > 0 ? late / early : new Error('The bare loop was the slower one.'));
});

test('the table says which goals hold', () => {
  const figures = { runWallMs: 7, runOverhead: 1.0512, runHistoryKB: 80, peakMB: new Error('No /proc.') };
  expect(asTable(figures).split('\n')).toEqual([
    'Figure        Measured  Goal',
    'runOverhead   1.051     ≤ 1.04  MISSED',
    'runHistoryKB  80        < 500   holds',
    'peakMB        null      ≤ 3000  No /proc.',
    'runWallMs     7',
  ]);
});

test('a request extends the one before only if nothing but a cache marker has changed', () => {
  const request = (step: number, messages: object[], tools = ['shell']) =>
    ({ duty: 'code', step, body: { tools, messages } }) as const;
  const requests = [
    request(0, [{ text: 'a', cache_control: {} }]),
    request(1, [{ text: 'a' }, { text: 'b', cache_control: {} }]),
    request(2, [{ text: 'a' }, { text: 'edited' }, { text: 'c' }]),
    request(3, [{ text: 'a' }, { text: 'edited' }, { text: 'c' }, { text: 'd' }], ['shell', 'new']),
  ];
  expect(extensions(requests)).toEqual([true, false, false]);
});

test('an unknown topic is refused, with the list of topics', () => {
  const args = [
    '-r',
    join(__dirname, '../support/typescript.js'),
    join(__dirname, '../../bench/harness/main.ts'),
    'steps',
  ];
  expect(spawnSync(process.execPath, args, { encoding: 'utf8' })).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/no topic steps\. Choose from: .*step, .*large-repo/),
  });
});
