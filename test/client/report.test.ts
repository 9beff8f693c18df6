import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { reportOf } from '../../client/report/report';
import type { RunView } from '../../domain/run/run-view';
import { quote } from '../../domain/text/markdown';
import { busyRun, planQuestion, withTextEverywhere } from './views';

interface Node {
  type: string;
  value?: string;
  url?: string;
  depth?: number;
  children?: Node[];
}

// The parser is an ES module, which Jest cannot load.
const PARSE = `
  import { json } from 'node:stream/consumers';
  import { fromMarkdown } from 'mdast-util-from-markdown';
  import { gfmFromMarkdown } from 'mdast-util-gfm';
  import { gfm } from 'micromark-extension-gfm';
  const trees = (await json(process.stdin)).map((text) =>
    fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] }));
  console.log(JSON.stringify(trees, (key, value) => (key === 'position' ? undefined : value)));
`;

function parse(texts: string[]): Node[] {
  const options = { input: JSON.stringify(texts), cwd: __dirname, maxBuffer: Infinity };
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', PARSE], options).toString());
}

function nodesOf(node: Node): Node[] {
  return [node, ...(node.children ?? []).flatMap(nodesOf)];
}

function textOf(node: Node): string {
  return node.value ?? (node.children ?? []).map(textOf).join('');
}

/** The blocks of a document. A quote is one block, whatever it holds, and a command may be a span or a block. */
function outline(node: Node): unknown {
  const isLeaf = ['paragraph', 'heading', 'tableCell', 'blockquote'].includes(node.type);
  const blocks = (node.children ?? []).filter(({ type }) => type !== 'code');
  return isLeaf ? `${node.type}${node.depth ?? ''}` : [node.type, ...blocks.map(outline)];
}

function sectionOf(report: string, title: string): string {
  return report.split(/^## /m).find((section) => section.startsWith(title)) ?? '';
}

function delivered(): RunView {
  return { ...busyRun(), status: 'delivered', branch: 'septet/k3x9tb2m' };
}

test.each([
  [
    'What was asked',
    ['> 장바구니에 할인 코드를 추가해 주세요. Keep `total()` as it is.', '- ana@laptop: Apply it after tax'],
  ],
  [
    'What was built',
    [
      'applies them **before tax**.\n\nSince then:\n\n- Keep codes in a set. One applied twice.',
      '- [x] **AC-1** An unknown code is refused.',
      'Test `discount.test.js > refuses an unknown code` passed',
      'Command exited with 1:\n    ```sh\n    node cli.js NOPE\n    exit\n    ```',
      'Lines `src/discount.js:3-9` at `3333333`',
      '- [ ] **AC-2** A total is never negative.\n  - Missing: No test covers 100%.',
    ],
  ],
  [
    'Tests',
    [
      '**Green** on a clean checkout of `3333333`: 12 passed, 1 skipped',
      'Red in 1 of 2 hand-offs',
      '`clock.test.js > ticks`',
    ],
  ],
  [
    'Bugs found and fixed',
    ['**major**: A code applies twice', 'Fix: Codes are kept in a set.', 'They are upper-cased first.'],
  ],
  [
    'Left open',
    [
      '**minor, older than this run**: Tax is rounded early',
      'The README lacks an example',
      'Where do codes live?',
      'unconfined',
    ],
  ],
  ['Excused tests', ['- The old coupons go. (excused by ana@laptop)\n  - `legacy > coupon`']],
  ['New packages', ['- `dinero.js@2.0.0`']],
  ['Who wrote and who judged', ['ana@laptop approved revision 2 of the plan.', '| 1 | deepseek | openai, google |']],
  [
    'Cost and time',
    ['3.20 of a', '4m 2s of work, 12s waiting for providers and 1m 1s', '| 4 | 9,000 | 0 | 800 | unknown |'],
  ],
])('the report says %s', (title, facts) => {
  const section = sectionOf(reportOf(delivered()), title);
  for (const fact of facts) expect(section).toContain(fact);
});

test.each(['**The `unit` option:** stays', '**`unit`** stays', '**`a * b`** and **more**', '`\\*\\*code\\*\\*`'])(
  'a quote keeps %s as it is',
  (text) => expect(quote(text)).toBe(`> ${text}`),
);

test('the report describes the code as delivered, and not the first design', () => {
  const run = delivered();
  expect(sectionOf(reportOf(run), 'What was built')).not.toContain('after tax');
  run.changes!.push({ commit: run.commit!, message: 'Round', description: 'Codes apply once, to the rounded total.' });
  expect(sectionOf(reportOf(run), 'What was built')).toMatch(/^What was built\n\n> Codes apply once.*\n\n### Stage 1/);
});

test('each excuse is given once, under its reason', () => {
  const excuse = (pattern: string, reason: string, tests = [pattern]) => ({ pattern, reason, tests, by: 'ana' });
  const excuses = [
    excuse('a', 'Renamed.'),
    excuse('*', 'Renamed.', ['a', 'b']),
    excuse('c', 'Gone.'),
    excuse('b', 'Renamed.'),
  ];
  expect(sectionOf(reportOf({ ...delivered(), excuses }), 'Excused tests').trim()).toBe(
    'Excused tests\n\n- Renamed. (excused by ana)\n  - `a`\n  - `b`\n- Gone. (excused by ana)\n  - `c`',
  );
});

test('a reproduction is given whole, for a bug that is fixed, refuted or left open', () => {
  const run = delivered();
  const commands = [
    `cat > t.py <<'END'\nif x:\n\tprint("\`\`\`")\n\nEND`,
    `node -e '${'x; '.repeat(900)}'`,
    "grep 'a  b' c",
  ];
  run.findings.forEach((finding, at) => (finding.reproduction = { command: commands[at]!, exitCode: 1, output: '' }));
  const blocks = nodesOf(parse([reportOf(run)])[0]!).filter(({ type }) => type === 'code');
  expect(blocks.map(({ value }) => value)).toEqual(expect.arrayContaining(commands));
});

test('what is settled is not left open', () => {
  expect(sectionOf(reportOf(delivered()), 'Left open')).not.toMatch(/applies twice|case-sensitive|comment was removed/);
});

test.each([
  [{ status: 'delivered', branch: 'septet/k3x9tb2m' }, 'delivered `septet/k3x9tb2m` at `3333333`, from `1111111`.'],
  [{ status: 'running' }, '**Not delivered yet.**'],
  [{ status: 'failed', failure: 'The disk is full.' }, 'failed: The disk is full.'],
  [{ status: 'cancelled', branch: 'septet/x-unfinished' }, 'Its unfinished work is on `septet/x-unfinished`.'],
] as const)('the report opens with the outcome: %j', (change, sentence) => {
  expect(reportOf({ ...busyRun(), ...change }).split('\n')[2]).toContain(sentence);
});

test('approval in advance and weaker independence are stated', () => {
  const run = delivered();
  run.plan!.approval!.inAdvance = true;
  const credits = sectionOf(reportOf({ ...run, independence: 'seat' }), 'Who wrote');
  expect(credits).toMatch(/in advance[^]*may have judged its own work/);
});

test("the longest task still fits a pull request's body, and says where the rest is", () => {
  const report = reportOf({ ...delivered(), task: 'Do this, please.\n'.repeat(11_000) });
  expect(report.length).toBeLessThan(65_536);
  expect(report).toContain('Shortened: `septet status k3x9tb2m --json`');
});

test('no text can change the structure, or add HTML, a link or an image', () => {
  const pieces = [
    '<img src=x>',
    '<!--',
    '<div>',
    '![a](b)',
    '[a](b)',
    '[a]: b',
    '[^a]',
    '[x] ',
    '`',
    '``',
    '```',
    '~~~',
    '\n',
    '\n\n',
    '\r',
    '# ',
    '#',
    '===',
    '---',
    '- ',
    '1. ',
    '1)',
    '> ',
    '|',
    '\\',
    '**',
    '*',
    '_',
    '    ',
    '\t',
    '&lt;',
    '\x1b[2J',
    '\0',
    'word',
    '한',
    ':-:',
    ']',
    '(b)',
    '\n|a|b|\n|-|-|\n|',
    '|\n',
    '!',
    '+',
  ];
  const texts = fc.sample(
    fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 12 }).map((parts) => `${parts.join('')}z`),
    { seed: 8, numRuns: 60 },
  );
  const run = { ...delivered(), question: planQuestion };
  const reports = ['z', ...texts].map((text) => reportOf(withTextEverywhere(run, text)));
  const [clean, ...trees] = parse(reports);
  trees.forEach((tree, index) => {
    const text = texts[index];
    const foreign = nodesOf(tree).filter(({ type }) => /html|image|link|definition|footnote/i.test(type));
    expect({ text, foreign }).toEqual({ text, foreign: [] });
    expect({ text, outline: outline(tree) }).toEqual({ text, outline: outline(clean!) });
  });
  expect(reports.join('')).not.toMatch(/(?![\n\t])\p{Cc}/u);
});

test('a bare URL stays a link, and cannot swallow what keeps HTML out', () => {
  const titles = ['https://example.com/a?b=1', 'http://a.example/<img src=x>', 'www.a.example/`<img src=x>`'];
  const trees = parse(titles.map((title) => reportOf({ ...delivered(), plan: undefined, title })));
  expect(nodesOf(trees[0]!).find(({ type }) => type === 'link')?.url).toBe(titles[0]);
  expect(trees.flatMap(nodesOf).filter(({ type }) => type === 'html')).toEqual([]);
});

test('escaped text reads as it was written', () => {
  const title = '1. Map<string, T[]> | a*b*c, snake_case, _x_ &amp; C:\\dir costs $5';
  const [tree] = parse([reportOf({ ...delivered(), plan: undefined, title })]);
  expect(textOf(tree!.children![0]!)).toBe(title);
});

test('tables, arrows and brackets stay readable as plain text', () => {
  const lines = ['| `mode` | base |', '|---|--:|', '| metric | 1000 |', '', 'So 999 -> [999, B].'];
  expect(quote(lines.join('\n'))).toBe(lines.map((line) => `> ${line}`.trim()).join('\n'));
});
