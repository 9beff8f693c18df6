import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { runGate } from '../../lib/gate/check-head';
import { writeFiles } from '../support/repo';
import { useRig, waiting } from '../support/runs';
import { buildPart, call, handOff, planOf, PROJECT, write } from '../support/team';

const rig = useRig('shared worker');
const TESTS = { 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] };
const gate = { test: 'node --test' };

test('slow: the Architect mends a red base, and one approval serves later runs and septet gate', async () => {
  // Approval in advance does not do for a base on which no test ran.
  const run = await rig.start({
    files: { ...TESTS, 'septet.yaml': 'gate: { setup: "echo no $((6 * 7)); exit 3", test: node --test }' },
    script: {
      plan({ brief, step }) {
        if (!brief.includes('no 42')) return undefined;
        return step === 0 ? call('try_gate', { test: 'exit 7' }) : planOf(1, { gate });
      },
      code: (asked) => [...buildPart(1), write('requirements.txt', '# a new manifest\n'), handOff(asked)],
    },
  });
  const { id, kind, body } = await run.question();
  expect(kind).toBe('plan');
  expect(run.team.of('plan')[1]!.news).toContain('exit code 7');
  expect(body).toContain('- test: `node --test` (from septet.yaml)\n\nOn the base commit: 1 tests passed');
  expect(body).toMatch(/At the start: The setup command failed[^#]*By the Architect[^#]*`exit 7`/);
  expect(body).not.toMatch(/No test ran|none of its tests/);
  const alone = () => runGate({ repo: run.repo.dir, excuses: [], home: rig.now.stack.home });
  expect((await alone()).green).toBe(false);

  await run.septet.approve(run.runId, { question: id });
  const { branch, warnings } = await run.delivered();
  expect(await run.septet.report(run.runId)).toMatch(/Before the run, at .*: 1 passed/);
  expect(warnings.join()).not.toContain('none of its tests');
  expect(await alone()).toMatchObject({ green: true, commands: gate, origins: { test: 'remembered' } });

  const second = await run.septet.start({ task: 'Again.', repo: run.repo.dir, approvePlan: true });
  const { plan } = await waiting(run.septet, second.runId).delivered();
  expect(plan!.markdown).toContain('`node --test` (approved in an earlier run)');
  run.repo.git('merge', '--quiet', branch!);
  expect(await alone()).toMatchObject({ green: true, origins: { test: 'remembered' } });
});

test('commands under which no test runs are handed back once, the plan says so first, and they count once it is built', async () => {
  const run = await rig.start({
    files: { 'README.md': 'No tests yet.' },
    script: { plan: () => planOf(1, { gate: { test: 'echo trying $((6 * 7)); node --test' } }) },
  });
  const { id, body } = await run.question();
  expect(run.team.of('plan')[1]!.news).toMatch(/Not accepted[^]*trying 42/);
  expect(body).toMatch(/^# Add the parts\n\n\*\*No test ran on the base commit/);
  expect(body).toMatch(/## Why the base commit is red[^]*trying 42/);

  await run.septet.approve(run.runId, { question: id });
  const { branch } = await run.delivered();
  const alone = () => runGate({ repo: run.repo.dir, excuses: [], home: rig.now.stack.home });
  await expect(alone()).rejects.toThrow('No test command was found');
  run.repo.git('merge', '--quiet', branch!);
  expect(await alone()).toMatchObject({ green: true, origins: { test: 'remembered' } });
});

test("a setup of the Architect's own gets the network only with the person's leave", async () => {
  const own = { ...gate, setup: 'echo fetched $((6 * 7)); exit 5' };
  const run = await rig.start({
    approvePlan: false,
    script: { plan: ({ news }) => (news.includes('fetched 42') ? planOf() : call('try_gate', own)) },
  });
  const first = await run.question();
  expect(first).toMatchObject({ kind: 'gate', body: expect.stringContaining(own.setup) });
  await run.septet.reply(run.runId, { question: first.id, text: 'Not that.' });
  const second = await run.question();
  expect([second.kind, run.team.of('plan')[1]!.news]).toEqual(['gate', expect.stringContaining('may not be tried')]);

  await run.septet.approve(run.runId, { question: second.id });
  expect((await run.question()).body).toContain('By the Architect: The setup command failed with exit code 5');
  expect((await run.septet.cancel(run.runId)).gateCommands).not.toHaveProperty('setup');
});

test('slow: a missing toolchain is asked about before any model, and resume finds it in a new folder of the PATH', async () => {
  const run = await rig.start({ files: { ...TESTS, 'septet.yaml': 'gate: { test: septet-new-tool }' } });
  expect(await run.question()).toMatchObject({ kind: 'setup', body: expect.stringContaining('was not found') });
  expect(run.team.asked).toEqual([]);

  const folder = mkdtempSync(join(run.repo.dir, '..', 'tools-'));
  writeFiles(folder, { 'septet-new-tool': '#!/bin/sh\nexec node --test\n' });
  run.env.PATH = `${folder}:${run.env.PATH}`;
  await run.septet.resume(run.runId);
  expect((await run.delivered()).gates.map(({ green }) => green)).toEqual([true, true]);
});

test("slow: Code reads a red gate's log, runs the gate's commands itself, and must take back its stash", async () => {
  const failing = 'seq 1 9000; test -e mended || { echo "lacks $((6 * 7))"; exit 3; }; seq 9001 20000';
  const run = await rig.start({
    config: { gate: { ...gate, build: `[ ! -e part1.js ] || { ${failing}; }` } },
    script: {
      code: (asked) =>
        [
          [...buildPart(1), handOff(asked)],
          [call('read_gate_log', { pattern: '^4500$' }), call('run_gate')],
          [write('mended', ''), call('run_gate'), call('shell', { cmd: 'git stash -u' }), handOff(asked)],
          [call('shell', { cmd: 'git stash pop' }), handOff(asked)],
        ][asked.step],
    },
  });
  const { branch } = await run.delivered();
  const [, red, read, ran] = run.team.of('code').map(({ news }) => news);
  expect([red!.includes('read_gate_log'), red!.includes('\n4500\n')]).toEqual([true, false]);
  expect(read).toMatch(/exit code 3: [^]*Part \d+:\n.*4500\n[^]*lacks 42\n.*\n\[exit code 3]/);
  expect(ran).toMatch(/\$ node --test\n[^]*part 1[^]*\[exit code 0][^]*refused[^]*git stash pop/);
  expect(run.repo.git('ls-tree', '--name-only', branch!)).toContain('mended');
});
