// Stretches of a run's journal, for the stage.
import type { GateView } from '../../../domain/gate/gate';
import type { RaisedFinding, RunEvent, SeatAnswer } from '../../../domain/run/journal';

export const [BASE, RED, GREEN] = ['1', '2', '3'].map((digit) => digit.repeat(40)) as [string, string, string];

export function gate(commit: string, more: Partial<GateView> = {}): GateView {
  const now = new Date().toISOString();
  const tests = { passed: 12, failed: 0, skipped: 0 };
  return { stage: 1, commit, green: true, reasons: [], tests, flaky: [], startedAt: now, endedAt: now, ...more };
}

export function finding(id: string, title: string, place: string): RaisedFinding {
  const where = { stage: 1, round: 1, place, older: false, touched: true, commit: GREEN };
  return { ...where, id, title, severity: 'major', detail: 'Call it twice.' };
}

const criteria = ['An unknown code is refused.', 'The help names codes.', 'A total is never negative.'].map(
  (text, index) => ({ id: `AC-${index + 1}`, text, tests: [] }),
);
export const plan = {
  title: 'Discount codes',
  design: 'Parse codes, then apply them **after tax**.',
  stages: [{ title: 'Parse codes', goal: 'Parse them.', criteria }],
  excuse: [],
};

export const planned: RunEvent[] = [
  { type: 'prepared', base: BASE, commands: { test: 'npm test' } },
  { type: 'baseline', observation: 'base', failing: [], gate: gate(BASE, { stage: undefined }) },
  { type: 'phase', phase: 'plan' },
  { type: 'planned', plan },
];
export const coding: RunEvent = { type: 'phase', phase: 'code', stage: 1, round: 1 };
export const building: RunEvent[] = [
  ...planned,
  { type: 'approved-in-advance', by: 'ana@laptop', markdown: '# Plan' },
  coding,
];

export function handOff(commit: string, message = 'Parse codes', answers: SeatAnswer[] = []): RunEvent {
  return { type: 'handed-off', commit, message, answers, newPackages: [] };
}

export const OLD_TEST = 'coupon.test.js > takes a coupon';
const gone = { id: OLD_TEST, name: 'takes a coupon', file: 'coupon.test.js', status: 'passed' as const };

/** A gate that only an excuse can turn green. */
export const excusable: RunEvent[] = [
  handOff(GREEN, 'Codes replace coupons'),
  {
    type: 'gated',
    gate: gate(GREEN, { green: false, reasons: [`A protected test is gone: ${OLD_TEST}`] }),
    observation: 'one',
    excused: {},
    red: { explanation: 'It is gone.', excusable: { tests: [{ ...gone, why: `${OLD_TEST} is gone` }], diff: '' } },
  },
];
export const excused: RunEvent = {
  type: 'gated',
  gate: gate(GREEN),
  observation: 'one',
  excused: { [OLD_TEST]: [OLD_TEST] },
};

export const delivered: RunEvent[] = [
  { type: 'stage-passed', stage: 1, commit: GREEN },
  { type: 'ended', status: 'delivered', branch: 'septet/codes' },
];

export const failure: RunEvent = {
  type: 'ended',
  status: 'failed',
  failure: 'The disk is full.',
  branch: 'septet/half',
};
