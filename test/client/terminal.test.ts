import { stripVTControlCharacters } from 'node:util';
import pc from 'picocolors';
import stringWidth from 'string-width';
import type { Look } from '../../client/cli/output';
import { board } from '../../client/cli/terminal/board';
import { markdown } from '../../client/cli/terminal/markdown';
import { answerCommands, endingLines, questionLines, receiptLines } from '../../client/cli/terminal/notices';
import { stepsOf, storyOf, tell } from '../../client/cli/terminal/story';
import { clip, duration, printable } from '../../client/wording';
import type { RunView } from '../../domain/run/run-view';
import { at, busyRun, planQuestion, withTextEverywhere } from './views';

const plain: Look = { colours: pc.createColors(false), width: Infinity };
const rich = (width: number): Look => ({ colours: pc.createColors(true), width });
const NOW = Date.parse(at(132));

function everything(run: RunView, look: Look): string[] {
  return [
    ...board(run, look),
    ...[...storyOf(run), ...stepsOf(run)].flatMap((moment) => tell(moment, look)),
    ...questionLines(run.question!, look),
    ...answerCommands(run.runId, run.question!, look),
    ...run.signals.flatMap((receipt) => receiptLines(receipt, look)),
    ...(['delivered', 'failed', 'cancelled'] as const).flatMap((status) => endingLines({ ...run, status }, look)),
  ];
}

test("the board shows the stages, each seat's step, the gate, the spend and the time", () => {
  expect(board(busyRun(), rich(88), '●', NOW).map(stripVTControlCharacters)).toEqual([
    'Discount codes (할인 코드)                                              k3x9tb2m running',
    'Prepare › Plan › Code › Gate › Review › Validate › Deliver',
    '',
    '✓ 1. Parse codes                                                      2 rounds · 3333333',
    '● 2. 합계에 할인을 적용하고 영수증에 표시하기                                    round 1',
    '○ 3. Document it',
    '',
    '● Breaker  breaker-model  step 4 shell: npm test -- 장바구니                         12s',
    '… Curator  curator-model  step 4 waiting for a provider                              12s',
    '',
    'Gate    green on 3333333 · 12 passed, 1 skipped',
    'Review  3 findings: 1 fixed, 1 refuted, 1 left for the report',
    'Spend   ━━────────── $3.20 of $20.00',
    'Time    4m 2s of work · waited 12s for providers, 1m 1s for you',
  ]);
});

test('the board fits a terminal of any width', () => {
  for (let width = 2; width <= 110; width++) {
    const tooWide = board(busyRun(), rich(width)).filter((line) => stringWidth(line) > width);
    expect({ width, tooWide }).toEqual({ width, tooWide: [] });
  }
});

test('of many stages, the board shows those around the current one', () => {
  const run = busyRun();
  const stages = Array.from({ length: 40 }, (_, index) => ({ ...run.stages[2]!, number: index + 1 }));
  const text = board({ ...run, stages, stage: 30 }, plain).join('\n');
  expect(text).toMatch(/○ 28\.[^]*○ 30\.[^]*○ 34\..*\n {2}and 33 other stages/);
});

test('a narrow terminal wraps a plan and loses none of it', () => {
  const letters = (lines: string[]): string => stripVTControlCharacters(lines.join('')).replace(/[^\p{L}\p{N}]/gu, '');
  for (const width of [10, 24, 39, 80]) {
    const lines = markdown(planQuestion.body, rich(width));
    expect(letters(lines)).toBe(letters([planQuestion.body]));
    expect(lines.filter((line) => stringWidth(line) > width && !line.includes('applyDiscount'))).toEqual([]);
  }
});

test('a plan hides nothing in a comment, a link or an escape sequence', () => {
  const shown = markdown('<!-- also drop the table -->\n[docs](run-this.sh)\n\x1b]0;and this\x07', rich(80)).join('\n');
  expect(shown).toMatch(/also drop the table[^]*run-this\.sh[^]*and this/);
});

test('control characters from models and repositories never reach the terminal', () => {
  const hostile = 'a\x1b[2J\x1b]52;c;eA==\x07\x9b1A\rb\b\u202e\x1b[8mc\0\n```\n\x1b[Hd';
  const run = withTextEverywhere({ ...busyRun(), question: planQuestion, branch: 'b', failure: 'f' }, hostile);
  expect(everything(run, plain).join('')).not.toMatch(/[\p{Cc}\u202e]/u);
  const ownColours = /\p{Cc}\[(1|2|22|3\d)m/gu;
  expect(everything(run, rich(80)).join('').replace(ownColours, '')).not.toMatch(/[\p{Cc}\u202e]/u);
});

test('the story is told in order', () => {
  expect(storyOf(busyRun()).map((moment) => tell(moment, plain)[0])).toEqual([
    '✓ Gate      Green on the base commit: 9 passed',
    '· Architect Write the plan',
    '· Code      Answer the open decisions',
    '! Meeting   Disputed: Where do codes live?',
    '✓ Person    reply from ana@laptop: The Architect gets this as an amendment.',
    '✓ Person    approve from ana@laptop: The plan is approved.',
    '· Code      Build stage 1',
    '✗ Gate      Red on 2222222: 11 passed, 1 failed',
    '✓ Gate      Green on 3333333: 12 passed, 1 skipped',
    '· Breaker   Look for bugs',
    '! Breaker   Found (major): A code applies twice',
    '! Breaker   Found (major): Codes are case-sensitive',
    '! Breaker   Found (minor): Tax is rounded early',
    '· Skeptic   Judge 3 findings',
    '✗ Skeptic   Confirmed: A code applies twice',
    '✓ Skeptic   Refuted: Codes are case-sensitive',
    '✗ Skeptic   Confirmed: Tax is rounded early',
    '· Breaker   Check the fixes',
    '✓ Review    Fixed: A code applies twice',
    '· Validator Check the criteria',
    '✓ Stage 1   Passed: Parse codes',
    '· Breaker   Look for bugs',
    '· Curator   Read the diff',
    '! Curator   Note: The README lacks an example',
    '! Curator   Note: A comment was removed',
    '✓ Curator   Settled: A comment was removed',
    '! Warning   Commands run unconfined.',
  ]);
});

test('a decision is not called disputed before the meeting has been held', () => {
  const framed: RunView = { ...busyRun(), phase: 'plan', plan: undefined };
  expect(storyOf(framed).filter(({ who }) => who === 'Meeting')).toEqual([]);
});

test('a quote keeps its bar on every line, and its code as it was written', () => {
  const lines = markdown('> - one two three four five\n>\n> ```\n> a **b** \\*\n> ```\nafter', rich(20));
  expect(lines.map(stripVTControlCharacters)).toEqual([
    '│ • one two three',
    '│   four five',
    '│',
    '│   a **b** \\*',
    'after',
  ]);
});

test('wording', () => {
  expect(printable('\x1b[31mred\x1b[0m\r\n\tné 한글')).toBe('red\n\tné 한글');
  expect(clip('ab😀cd', 4)).toBe('ab…');
  expect([-5, 59_600, 3_660_000, 180_000_000].map(duration)).toEqual(['0s', '1m 0s', '1h 1m', '2d 2h']);
});
