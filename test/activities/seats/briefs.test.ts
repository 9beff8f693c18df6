import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { questionText } from '../../../activities/run/question-text';
import { entries, excusedTests } from '../../../activities/seats/brief';
import { dutyOf } from '../../../activities/seats/duties';
import { HouseRules } from '../../../activities/seats/house-rules';
import { repositoryOutline, surroundings } from '../../../activities/seats/surroundings';
import { testsCited } from '../../../domain/gate/tests';
import { recordOf } from '../../../domain/run/record';
import { lockfileChanges } from '../../../lib/workspace/dependencies/lockfiles';
import { areaOf, repoWith, workspaceOf } from '../../lib/workspace/fixture';

const passed = (file, name) => ({ id: `${file} > ${name}`, file, name, status: 'passed' }) as const;

describe('house rules', () => {
  let rules: HouseRules;
  let area;
  const under = async (text, shown = []) =>
    (await rules.forPathsIn(text, { messages: shown.map((said) => ({ role: 'user', text: said })) }))
      .filter(Boolean)
      .join('\n');
  beforeAll(async () => {
    const repo = repoWith({
      'CLAUDE.md': '\uFEFFUse tabs.\r\n@docs/style.md\r\n@../outside.md\r\n',
      'docs/style.md': 'No semicolons.\n@../CLAUDE.md\n',
      'api/AGENTS.md': 'Log nothing.',
      'api/CLAUDE.md': 'Not these.',
      'api/v2/CLAUDE.md': 'Page every list.',
      'windows/AGENTS.md': '../api/AGENTS.md',
      'leaky/CLAUDE.md': 'The fallback.',
    });
    symlinkSync('CLAUDE.md', join(repo.dir, 'AGENTS.md'));
    symlinkSync('/etc/hostname', join(repo.dir, 'leaky/AGENTS.md'));
    repo.commit({ 'a.js': '' });
    area = await areaOf(repo.dir);
    rules = await HouseRules.of(area.repository, area.base);
  });

  test('are read through links and imports, and never from outside the commit', async () => {
    expect(await rules.atRoot()).toMatch(/\nUse tabs.\nNo semicolons.\n@..\/CLAUDE.md\n+@..\/outside.md\n/);
    expect(await under('windows/a.js')).toContain('Log nothing.');
    expect(await under('leaky/a.js')).toContain('The fallback.');
  });

  test('of a folder come once, when a path or a command names it', async () => {
    const both = await under('{"path":"api/v2/list.js"}');
    expect(both).toMatch(/Log nothing[^]*Page every list/);
    expect(both).not.toContain('Not these');
    expect(await under('cd api && make')).toContain('Log nothing.');
    expect(await under('rapid/api.js graph-api/a.js')).toBe('');
    expect(await under('api/v2/list.js', [both])).toBe('');
  });

  test('stand beside the instructions, the date, the system and the toolchains', async () => {
    const record = recordOf([{ type: 'prepared', commands: { test: 'node --test && go test' } }] as any);
    const context: any = { area, record, task: 'Do.', instructions: 'Use British spelling.' };
    const text = (await surroundings(context, rules, area.base)).join('\n');
    const today = new Date().toISOString().slice(0, 7);
    for (const part of ['Use British spelling.', 'Use tabs.', today, `Node ${process.versions.node}`]) {
      expect(text).toContain(part);
    }
    expect(text).toMatch(/Linux|Darwin/);
    expect(text).toMatch(/Go 1\.\d+/);
  });
});

describe('a brief', () => {
  const plan = {
    design: 'So.',
    excuse: [],
    stages: [{ criteria: ['A', 'B', 'C'].map((id) => ({ id, text: id, tests: [], unchanged: true })) }],
  };
  const record = recordOf([{ type: 'planned', plan }, { type: 'approved-in-advance' }] as any);
  const added = [1, 2, 3].map((n) => passed('new.py', `test_sizes[${n}]`));
  const contextWith = (size: number, duty: string, more = {}): any => {
    const old = Array.from({ length: size }, (_, n) => passed(`tests/test_${n % 99}.py`, `test_${n}`));
    const repository = {
      listFiles: async () => ['README.md', ...old.map((_, n) => `src/part${n % 7}/file${n}.py`)],
      git: async () => '',
      readFile: async () => Buffer.from('one\ntwo\n'),
    };
    return {
      ...{ record, area: { base: 'base', repository, redact: (text) => text }, seen: () => [], ...more },
      assignment: { id: 'it', seat: 'validator', duty, stage: 1, commit: 'head' },
      baseTests: async () => old,
      observation: async () => ({ perTest: true, tests: [...old, ...added] }),
    };
  };

  test.each(['plan', 'validate'])('for %s does not grow with the suite or the repository', async (duty) => {
    const lengthAt = async (size) => (await dutyOf(contextWith(size, duty)).brief(undefined as any)).join().length;
    expect((await lengthAt(20_000)) - (await lengthAt(1000))).toBeLessThan(30);
  });

  test('shows the shape of a large repository', async () => {
    const outline = await repositoryOutline(contextWith(7000, 'plan'), 'base');
    expect(outline).toMatch(/\nREADME.md\nsrc\/part0\/ \(1000 files\)\n/);
  });

  test('does not call a test protected whose deletion was excused, nor does the question', () => {
    const topic = { kind: 'tests' } as const;
    const red = { excusable: { tests: [{ ...passed('a.py', 'old'), why: 'It is gone.' }] } };
    const excused = recordOf([
      { type: 'gated', gate: {}, observation: 'o', excused: {}, red },
      { type: 'asked', topic, question: { id: 'q1' } },
      { type: 'answered', answer: { question: 'q1', decision: 'approve' } },
    ] as any);
    const brief = excusedTests(excused.gates);
    expect(brief).toMatch(/deleted stays deleted[^]*a.py > old/);
    for (const text of [brief, questionText(topic, excused).actions.approve]) expect(text).not.toMatch(/new versions/);
  });

  test('cuts long entries, and keeps every id and fence', () => {
    const texts = Array.from({ length: 30 }, (_, n) => `### F${n}\n\`\`\`\n${'x'.repeat(20_000)}\n\`\`\``);
    const text = entries('Findings', texts) as string;
    expect([text.length < 70_000, text.match(/^### F/gm)!.length, text.match(/^```$/gm)!.length]).toEqual([
      true,
      30,
      60,
    ]);
  });

  test('lists a parametrised test once, and the Validator sends again only what was wrong', async () => {
    const runOnCleanCheckout = jest.fn(async ({ command }) => ({ command, exitCode: 0, output: '' }));
    const duty = dutyOf(contextWith(5, 'validate', { runOnCleanCheckout }));
    expect((await duty.brief(undefined as any)).join()).toContain('```\nnew.py > test_sizes (3 cases)\n```');
    const tool = duty.tools(undefined as any).find(({ ends }) => ends)!;
    const submit = (...criteria) => tool.run(tool.parameters.parse({ criteria }), { id: 'call' } as any);
    const lines = (to) => ({ id: 'C', lines: [{ path: 'a.md', from: 1, to }] });

    const first = submit({ id: 'A', tests: ['new.py > test_sizes'] }, { id: 'B', commands: ['true'] }, lines(9));
    await expect(first).rejects.toThrow(/C: a.md has 2 lines[^]*are kept/);
    const [validated]: any = (await submit(lines(2))).ending!.events;
    expect(validated.criteria.map(({ evidence }) => evidence)).toMatchObject([
      [{ cases: 3 }],
      [{ command: 'true' }],
      [{ to: 2 }],
    ]);
    expect(runOnCleanCheckout).toHaveBeenCalledTimes(1);
  });
});

test.each([
  ['a.py > test_x', 2],
  ['a.py::test_x', 2],
  ['test_x[1]', 1],
  ['a.py > test_x*', 3],
  ['a_test.go > TestParse', 1],
  ['b.js > parse', 2],
  ['a.py', 0],
  ['a.py > *', 0],
  ['test_', 0],
  ['twice', 0],
])('%j cites %i tests', (cited, count) => {
  const tests = [
    ...['test_x[1]', 'test_x[2]', 'test_xy', 'twice'].map((name) => passed('a.py', name)),
    ...['parse > one', 'parse > two', 'twice'].map((name) => passed('b.js', name)),
    ...['TestParse', 'TestParse > empty'].map((name) => passed('a_test.go', name)),
  ];
  expect(testsCited(cited, tests)).toHaveLength(count);
});

test.each([
  ['npm', (v) => `    "node_modules/@a/b": {\n      "version": "${v}",\n`, '@a/b'],
  ['Cargo and uv', (v) => `[[package]]\nname = "b"\nversion = "${v}"\n`, 'b'],
  ['Yarn', (v) => `"@a/b@^1", "@a/b@^1.2":\n  version "${v}"\n`, '@a/b'],
  ['pnpm', (v) => `packages:\n\n  '@a/b@${v}':\n    resolution: {}\n`, '@a/b'],
  ['Bundler', (v) => `  specs:\n    b (${v})\n      c (>= 1)\n`, 'b'],
])("a lockfile of %s's is told as its packages and new hosts", (_, entry, name) => {
  expect(lockfileChanges(entry('1.0.0'), `${entry('1.2.0')}# https://me:pw@other.test/b.tgz`)).toBe(
    `  added: ${name} 1.2.0\n  removed: ${name} 1.0.0\n  new hosts: other.test`,
  );
});

test("a judge's checkout is built before its first command", async () => {
  const area = await areaOf(repoWith({ 'a.txt': 'a' }).dir);
  const workspace = await workspaceOf(area, { built: true, commands: { build: 'printf built > out' } });
  const ran = await (await workspace.sandbox()).run({ command: 'cat out', timeoutMs: 60_000 });
  expect(ran.output).toBe('built');
});
