// A delivered run with something of everything in it. Its diff is git's own, and its logs are a supervisor's.
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Seat } from '../../../domain/models/seats';
import type { RunEvent } from '../../../domain/run/journal';
import { Log } from '../../../lib/sandbox/supervisor/log';
import { Records } from '../../../lib/sandbox/supervisor/records';
import { sandboxDir } from '../../../lib/workspace/sandboxes';
import { type Files, makeRepo } from '../../support/repo';
import {
  building,
  coding,
  delivered,
  excusable,
  excused,
  finding,
  gate,
  GREEN,
  handOff,
  plan,
  planned,
  RED,
} from './journals';
import type { Stage, StagedRun } from './stage';

export const lines = (count: number, each: (n: number) => string): string =>
  Array.from({ length: count }, (_, index) => `${each(index + 1)}\n`).join('');

const DISCOUNT = `/* Codes are kept
   in a set. */
export function applyCode(cart, code) {
  if (!CODES.has(code)) throw new Error(\`Unknown code \${code}\`);
  cart.total = Math.max(0, cart.total * 0.9);
}
`;
const ASSERTION = 'AssertionError: expected 8.999 to equal 9';

export function diffOf(more: Files = {}): string {
  const kept = lines(9, (n) => `line ${n}`);
  const repo = makeRepo({
    'src/cart.js': 'const coupon = true;\nexport {};\n',
    'notes.txt': 'a\nb\n',
    'old name.md': kept,
  });
  symlinkSync('src/cart.js', join(repo.dir, 'link'));
  repo.commit({
    'src/cart.js': 'const codes = new Set();\nexport {};\n',
    'src/discount.js': DISCOUNT,
    'test/discount.test.js': "import '../src/discount.js';\n\ntest('refuses an unknown code', () => {});\n",
    'notes.txt': 'a\r\nb\r\n',
    'logo 한.png': Buffer.from([0, 1, 2]),
    'old name.md': null,
    'what #1?.md': kept,
    ...more,
  });
  return `${repo.git('-c', 'core.quotePath=false', 'diff-tree', '--patch', '--find-renames', 'HEAD~', 'HEAD')}\n`;
}

const vote = (seat: Seat, option: string): RunEvent => ({
  type: 'voted',
  seat,
  round: 1,
  votes: [{ decision: 'D1', option, reason: 'It is simpler.' }],
});
const options = [
  { id: 'A', text: 'In a JSON file' },
  { id: 'B', text: 'In the database' },
];
const meeting: RunEvent[] = [
  { type: 'framed', decisions: [{ id: 'D1', question: 'Where do codes live?', options }] },
  ...[vote('code', 'A'), vote('breaker', 'B'), vote('curator', 'B')],
  { type: 'planned', plan: { ...plan, chose: [{ decision: 'D1', option: 'B' }] } },
];

const red: RunEvent = {
  type: 'gated',
  gate: gate(RED, {
    green: false,
    reasons: ['1 test failed'],
    tests: { passed: 11, failed: 1, skipped: 0 },
    flaky: ['clock.test.js > ticks'],
  }),
  observation: 'red',
  excused: {},
  red: { explanation: `- 1 test failed\n\nFailing tests:\n\nrounds to cents\n    ${ASSERTION}` },
};

const judged: RunEvent[] = [
  {
    type: 'broke',
    findings: [
      finding('F1', 'A code applies twice', 'src/cart.js:1'),
      finding('F2', 'The total is not rounded', 'src/discount.js:5'),
    ],
    fixed: [],
  },
  {
    type: 'ruled',
    rulings: [
      { id: 'F1', confirmed: true, reason: 'It reproduces.', status: 'confirmed' },
      { id: 'F2', confirmed: true, reason: 'By a cent.', severity: 'minor', status: 'reported' },
    ],
  },
  handOff(GREEN, 'Keep codes in a set', [{ id: 'F1', answer: 'Codes are kept in a set.' }]),
  { type: 'broke', findings: [], fixed: ['F1'] },
  {
    type: 'validated',
    commit: GREEN,
    tests: [],
    criteria: [
      {
        id: 'AC-1',
        evidence: [
          {
            kind: 'test',
            test: 'test/discount.test.js > refuses an unknown code',
            commit: GREEN,
            strength: 'failed-before',
          },
        ],
      },
      {
        id: 'AC-2',
        evidence: [
          { kind: 'command', command: 'node cli.js --help', exitCode: 0, output: 'Takes a code.', commit: GREEN },
          { kind: 'lines', path: 'src/discount.js', from: 3, to: 6, commit: GREEN },
        ],
      },
      { id: 'AC-3', evidence: [], missing: 'No test covers a full discount.' },
    ],
  },
];

export async function showcase(stage: Stage): Promise<StagedRun> {
  const run = await stage.run('Add discount codes', [...planned, ...meeting]);
  const { runId } = run;
  const { store } = stage;
  await run.signal('approve', { question: await run.ask({ kind: 'plan', revision: 1 }) });
  await run.add(coding, handOff(RED), red, ...excusable);

  const claim = await store.transcripts.claim(runId, {
    id: 's1.r1.code',
    seat: 'code',
    stage: 1,
    title: 'Build stage 1',
  });
  for (const model of ['coder', 'standby-coder']) {
    const by = { name: model, provider: 'local', model, lab: `${model}-lab` };
    const charge = await store.charges.reserve(claim.spender('code'), { ...by, usd: 2, tokens: 0 });
    await store.charges.settle(charge!, { usage: { input: 9000, cached: 0, output: 800 }, usd: 1.6 });
    const calls = [{ id: model, name: 'shell', arguments: '{"command":"npm test"}' }];
    const message = { role: 'assistant' as const, text: `This is ${model}.`, calls, by };
    await claim.append([{ kind: 'message', message }], { status: 'done', step: 1, doing: '' });
  }

  await run.signal('approve', { question: await run.ask({ kind: 'tests' }) });
  await run.add(excused, ...judged, ...delivered);
  await store.blobs.put(runId, 'diff', diffOf());
  // Only now, since a worker would be started for an unfinished run of this home.
  await store.runs.moveTo(runId, stage.home.home.id);

  const ran = (workspace: string, exitCode: number, output: string, startedAt: number): void => {
    const dir = sandboxDir(join(stage.home.home.runDir(runId), 'jobs', `of-${workspace}`), 'main');
    mkdirSync(join(dir, 'logs'), { recursive: true });
    const command = workspace === 'code' ? 'npm test' : 'septet_reports=/tmp/x\nnpm test';
    const end = { ending: 'exited', exitCode, at: startedAt } as const;
    new Records(join(dir, 'records.jsonl')).add({ job: { id: 'a1', kind: 'command', command, startedAt, end } });
    new Log(join(dir, 'logs', 'a1.log')).append(output);
  };
  ran('code', 0, 'all pass\n', 1);
  ran(
    `gate-${RED.slice(0, 8)}-1-aa`,
    1,
    `${lines(3000, (n) => `ok ${n} - one of the tests that pass`)}${ASSERTION}\n`,
    2,
  );
  return run;
}

/** A run that follows a pull request, and has pushed one follow-up to it. */
export async function following(stage: Stage): Promise<StagedRun> {
  const title = 'Answer 2 comments';
  const { runId } = await stage.run(title, [...building, handOff(GREEN), ...delivered]);
  const run = await stage.run('Follow #7: Add discount codes', [
    { type: 'begun', kind: 'follow', by: 'ana' },
    { type: 'phase', phase: 'follow' },
    { type: 'round-begun', round: { runId, title, parent: runId, head: RED, from: RED, base: RED, asks: [] } },
    { type: 'round-pushed', round: runId, commit: GREEN },
    { type: 'round-ended', round: runId, outcome: 'pushed', replies: [] },
  ]);
  const pull = { number: 7, url: 'http://127.0.0.1:1/shop/pull/7', state: 'open', runId, commit: GREEN } as const;
  const place = { repo: '/srv/shop', remotes: { target: 'origin', push: 'origin' }, place: '127.0.0.1/shop' };
  const look = { at: new Date().toISOString(), rounds: 5, usd: 20 };
  await stage.store.pullRequests.reserve(
    { ...pull, ...place, id: 'codes', branch: 'codes', base: 'main', look },
    run.runId,
  );
  return run;
}
