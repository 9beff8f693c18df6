import type { Question } from '../../domain/questions/questions';
import type { AssignmentView, RunView } from '../../domain/run/run-view';

const BASE = '1111111aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa';
const RED = '2222222bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb';
const GREEN = '3333333ccccccccccccccccccccccccccccccccc';

export function at(seconds: number): string {
  return new Date(Date.UTC(2026, 0, 1, 9, 0, seconds)).toISOString();
}

function assignment(id: string, title: string, from: number, to?: number): AssignmentView {
  const seat = id.split('.').at(-1) as AssignmentView['seat'];
  const stage = /^s(\d+)/.exec(id)?.[1];
  return {
    id,
    seat,
    stage: stage === undefined ? undefined : Number(stage),
    title,
    status: to === undefined ? 'working' : 'done',
    step: 4,
    doing: 'shell: npm test -- 장바구니',
    models: [{ name: `${seat}-model`, lab: `${seat}-lab` }],
    startedAt: at(from),
    endedAt: to === undefined ? undefined : at(to),
  };
}

const PLAN = `# Discount codes (할인 코드)

Parse codes in \`src/discount.js\`, then apply them **after tax**. 할인 코드는 세금을 계산한 뒤에 적용하고, 합계는 음수가 되지 않습니다.

## Stages

1. Parse codes
   - **AC-1** An unknown code is refused with a message that names the code, and the cart stays exactly as it was before.

\`\`\`js
applyDiscount(cart, 'SAVE10');
\`\`\`
`;

export const planQuestion: Question = {
  id: 'q1',
  kind: 'plan',
  title: 'Approve this plan?',
  body: PLAN,
  actions: { approve: 'build this plan', reply: 'send changes to the Architect' },
  openedAt: at(20),
};

/** A run in the review of its second stage, with something of everything in it. */
export function busyRun(): RunView {
  const finding = { stage: 1, round: 1, place: 'src/discount.js:12', older: false };
  return {
    runId: 'k3x9tb2m',
    title: 'Add discount codes',
    task: 'Add discount codes\n\n장바구니에 할인 코드를 추가해 주세요. Keep `total()` as it is.',
    repo: '/srv/my shop',
    status: 'running',
    phase: 'review',
    createdAt: at(0),
    usd: 3.2,
    base: BASE,
    commit: GREEN,
    changes: [
      { commit: RED, message: 'Parse codes', description: 'The cart takes codes, and applies them **before tax**.' },
      { commit: GREEN, message: 'Keep codes in a set\n\nOne applied twice.' },
    ],
    stage: 2,
    round: 1,
    host: { id: 'home1', name: 'laptop', lost: false },
    signals: [
      {
        signal: 'reply',
        sender: 'ana@laptop',
        text: 'Apply it after tax',
        outcome: 'answered',
        detail: 'The Architect gets this as an amendment.',
        at: at(21),
      },
      { signal: 'approve', sender: 'ana@laptop', outcome: 'answered', detail: 'The plan is approved.', at: at(30) },
    ],
    independence: 'lab',
    gateCommands: { setup: 'npm ci', test: 'npm test' },
    warnings: ['Commands run unconfined.'],
    meeting: [
      {
        id: 'd1',
        question: 'Where do codes live?',
        options: [
          { id: 'a', text: 'In a JSON file' },
          { id: 'b', text: 'In the database' },
        ],
        votes: [{ seat: 'code', option: 'a', reason: 'Simple' }],
        debateRounds: 2,
      },
    ],
    plan: {
      title: 'Discount codes (할인 코드)',
      design: 'Parse codes in `src/discount.js`, then apply them **after tax**.',
      stages: [],
      excuse: [],
      revision: 2,
      markdown: PLAN,
      approval: { by: 'ana@laptop', inAdvance: false, at: at(30) },
    },
    stages: [
      {
        number: 1,
        title: 'Parse codes',
        status: 'passed',
        commit: GREEN,
        rounds: 2,
        criteria: [
          {
            id: 'AC-1',
            text: 'An unknown code is refused.',
            evidence: [
              { kind: 'test', test: 'discount.test.js > refuses an unknown code', commit: GREEN },
              {
                kind: 'command',
                command: 'node cli.js NOPE\nexit',
                exitCode: 1,
                output: 'unknown code',
                commit: GREEN,
              },
              { kind: 'lines', path: 'src/discount.js', from: 3, to: 9, commit: GREEN },
            ],
          },
        ],
        wrote: ['deepseek'],
        judged: ['openai', 'google'],
      },
      {
        number: 2,
        title: '합계에 할인을 적용하고 영수증에 표시하기',
        status: 'active',
        rounds: 1,
        criteria: [{ id: 'AC-2', text: 'A total is never negative.', evidence: [], missing: 'No test covers 100%.' }],
        wrote: ['deepseek'],
        judged: [],
      },
      { number: 3, title: 'Document it', status: 'pending', rounds: 0, criteria: [], wrote: [], judged: [] },
    ],
    assignments: [
      assignment('plan.architect', 'Write the plan', 10, 19),
      assignment('plan.meeting1.code', 'Answer the open decisions', 12, 15),
      assignment('s1.r1.code', 'Build stage 1', 31, 60),
      assignment('s1.r1.breaker', 'Look for bugs', 61, 70),
      assignment('s1.r1.skeptic', 'Judge 3 findings', 70, 80),
      assignment('s1.r2.breaker', 'Check the fixes', 90, 95),
      assignment('s1.validator', 'Check the criteria', 95, 99),
      assignment('s2.r1.breaker', 'Look for bugs', 120),
      { ...assignment('s2.r1.curator', 'Read the diff', 120), status: 'waiting', doing: 'waiting for a provider' },
    ],
    gates: [
      {
        commit: BASE,
        green: true,
        reasons: [],
        tests: { passed: 9, failed: 0, skipped: 0 },
        flaky: [],
        startedAt: at(1),
        endedAt: at(5),
      },
      {
        stage: 1,
        commit: RED,
        green: false,
        reasons: ['1 test failed: rounds to cents'],
        tests: { passed: 11, failed: 1, skipped: 0 },
        flaky: [],
        startedAt: at(40),
        endedAt: at(45),
      },
      {
        stage: 1,
        commit: GREEN,
        green: true,
        reasons: [],
        tests: { passed: 12, failed: 0, skipped: 1 },
        flaky: ['clock.test.js > ticks'],
        startedAt: at(55),
        endedAt: at(60),
      },
    ],
    findings: [
      {
        ...finding,
        id: 'F1',
        severity: 'major',
        title: 'A code applies twice',
        detail: 'Call it twice.',
        status: 'fixed',
        reproduction: { command: 'node twice.js', exitCode: 1, output: '80' },
        ruling: 'It reproduces.',
        fix: 'Remember codes.',
        answer: 'Codes are kept in a set.',
      },
      {
        ...finding,
        id: 'F2',
        severity: 'major',
        title: 'Codes are case-sensitive',
        detail: '',
        status: 'refuted',
        ruling: 'They are upper-cased first.',
      },
      {
        ...finding,
        id: 'F3',
        severity: 'minor',
        title: 'Tax is rounded early',
        detail: 'Off by a cent.',
        status: 'reported',
        older: true,
      },
    ],
    notes: [
      { id: 'N1', stage: 1, title: 'The README lacks an example', detail: 'Add one.', status: 'dropped', thread: [] },
      { id: 'N2', stage: 1, title: 'A comment was removed', detail: 'Restore it.', status: 'accepted', thread: [] },
    ],
    excuses: [
      { pattern: 'test/legacy/**', reason: 'The old coupons go.', by: 'ana@laptop', tests: ['legacy > coupon'] },
    ],
    newPackages: ['dinero.js@2.0.0'],
    spend: {
      usd: 3.2,
      limitUsd: 20,
      unpricedTokens: 0,
      limitTokens: 20_000_000,
      lines: [
        {
          seat: 'code',
          model: 'coder',
          lab: 'deepseek',
          requests: 31,
          input: 812_000,
          cached: 700_000,
          output: 21_500,
          usd: 3.2,
        },
        { seat: 'breaker', model: 'local', lab: 'openai', requests: 4, input: 9000, cached: 0, output: 800, usd: null },
      ],
    },
    time: { work: 242_000, providers: 12_000, people: 61_000 },
  };
}

const MADE_BY_THE_PROGRAM =
  /^(runId|status|phase|seat|kind|severity|signal|outcome|independence|base|commit|at|\w+At)$/;

/** The view with `text` in every field that a person, a model or a repository fills. */
export function withTextEverywhere(view: RunView, text: string): RunView {
  return JSON.parse(JSON.stringify(view), (key, value) =>
    typeof value === 'string' && !MADE_BY_THE_PROGRAM.test(key) ? text : value,
  );
}
