// The rarer ways in which a follow-up begins and ends.
import { startLine } from '../support/follow-ups';
import { endless, GATE } from '../support/midway';
import { latch, useRig, waiting } from '../support/runs';
import { buildPart, handOff, testFile, write } from '../support/team';
import { until } from '../support/until';

const rig = useRig();

test('a cancelled run is finished after gc, and the judges read what it had left', async () => {
  const line = await startLine(rig, [[write('half.js', 'exports.half = 0.5;\n')], endless]);
  await until(() => line.team.of('code').length === 2);
  const cancelled = await line.septet.cancel(line.runId);
  await rig.now.stack.septet(['gc']);
  const persons = line.commitOn(cancelled.branch!, { 'by-hand.txt': 'Mine.\n' });

  const next = await line.goOn(line.runId, { text: 'Finish it.' }, buildPart(1));
  const { branch } = await next.delivered();
  expect([branch, line.repo.git('rev-parse', `${branch}~`)]).toEqual([`septet/${line.runId}`, persons]);
  expect(next.asked('code')[0]!.brief).toContain('has not passed review');
  expect(next.asked('break')[0]!.brief).toContain('+exports.half = 0.5;');

  // The cancelled run's id now means the branch that finished it.
  const third = await line.goOn(line.runId, { text: 'Also part 2.' }, buildPart(2));
  expect((await third.delivered()).branch).toBe(branch);
  expect(third.asked('plan')[0]!.brief).toContain('Finish it.');
});

test('a run that was cancelled at its plan is continued, also in a repository with no commits', async () => {
  const line = await startLine(rig, [], { files: null, approvePlan: false });
  await line.question();
  await line.septet.cancel(line.runId);
  const next = await line.goOn(line.runId, { text: 'Do it after all.', approvePlan: false }, buildPart(1));
  const { id, kind } = await next.question();
  expect([kind, next.asked('code')]).toEqual(['plan', []]);
  await line.septet.approve(next.runId, { question: id });
  const { branch } = await next.delivered();
  const third = await line.goOn(next.runId, { text: 'Also part 2.' }, buildPart(2));
  expect((await third.delivered()).branch).toBe(branch);
  expect(line.repo.git('ls-tree', '--name-only', branch!)).toBe('part1.js\npart1.test.js\npart2.js\npart2.test.js');
});

test('a clean merge that is red goes to Code and the judges, and a test that main removed may go', async () => {
  const uses = (name: string) => write('part1.js', `module.exports = require('./sum').${name}(0, 1);\n`);
  const line = await startLine(rig, [[...buildPart(1), uses('sum')]]);
  const { branch } = await line.delivered();
  line.repo.commit({
    'sum.js': 'exports.add = (a, b) => a + b;\n',
    'sum.test.js': null,
    'add.test.js': testFile('adds up', `require('./sum').add(1, 2), 3`),
  });
  const next = await line.goOn(line.runId, { catchUp: true }, [uses('add')]);
  const view = await next.delivered();
  expect([view.branch, view.gates.map(({ green }) => green)]).toEqual([branch, [true, false, true]]);
  expect(next.asked('code')[0]!.brief).toContain('The gate is red');
  expect(next.asked('break')[0]!.brief).toContain(`+module.exports = require('./sum').add(0, 1);`);

  const again = await line.goOn(next.runId, { catchUp: true });
  expect(await again.delivered()).toMatchObject({ branch, commit: view.commit, usd: 0 });
  await expect(line.goOn(next.runId, { catchUp: 'no-such' })).rejects.toThrow('Unknown ref "no-such"');
  await expect(line.goOn(next.runId, {})).rejects.toThrow('Say what to do next');
});

test('a branch that moves under a follow-up, or was rewritten, is left alone', async () => {
  const line = await startLine(rig);
  const { repo } = line;
  const branch = (await line.delivered()).branch!;
  const held = latch();
  const next = await line.goOn(line.runId, { text: 'Also part 2.' }, async () => (await held.opened, buildPart(2)));
  await expect(line.goOn(next.runId, { text: 'More.' })).rejects.toThrow('has not ended');
  line.steps.push(async () => (await held.opened, buildPart(2)));
  const persons = line.commitOn(branch, { 'by-hand.txt': 'Mine.\n' });
  held.open();
  const moved = await next.delivered();
  expect([moved.branch, repo.git('rev-parse', branch)]).toEqual([`septet/${next.runId}`, persons]);
  expect(moved.warnings).toContainEqual(expect.stringContaining(`--catch-up ${branch}`));
  const joined = await (await line.goOn(next.runId, { catchUp: branch })).delivered();
  expect(repo.git('diff', '--name-only', 'main', joined.branch!)).toMatch(/^by-hand.txt\npart1.js[^]*part2.js/);
  expect(joined.base).toBe(repo.head());

  repo.git('switch', '--quiet', '--force-create', branch, 'main');
  const rewritten = repo.commit({ 'part1.js': 'module.exports = 1; // squashed\n' });
  repo.git('switch', '--quiet', 'main');
  const third = await line.goOn(line.runId, { text: 'Also part 3.' }, buildPart(3));
  const view = await third.delivered();
  expect([view.branch, repo.git('rev-parse', branch)]).toEqual([`septet/${third.runId}`, rewritten]);
  expect(view.warnings).toContainEqual(expect.stringContaining(`${branch} was rewritten`));

  const onTop = await line.goOn(line.runId, { text: 'Test it.', from: branch }, [buildPart(1)[1]!]);
  expect((await onTop.delivered()).branch).toBe(branch);
  expect(repo.git('rev-parse', `${branch}~`)).toBe(rewritten);
});

test('a catch-up that is cancelled among its conflicts is finished by the next run', async () => {
  const line = await startLine(rig);
  const { branch } = await line.delivered();
  line.repo.commit({ 'part1.js': 'module.exports = "main";\n' });
  const stopped = await line.goOn(line.runId, { catchUp: true }, endless);
  await until(() => stopped.asked('code').length === 1);
  await line.septet.cancel(stopped.runId);
  const next = await line.goOn(stopped.runId, { catchUp: true }, (asked) => handOff(asked), buildPart(1));
  expect((await next.delivered()).branch).toBe(branch);
  expect(next.asked('code')[1]!.news).toContain('part1.js still has conflict markers.');
  expect(line.repo.git('rev-list', '--count', 'main', `^${branch}`)).toBe('0');
});

test('a run on a URL is continued and caught up, after its branch was merged and deleted too', async () => {
  const line = await startLine(rig, [buildPart(1)], { approvePlan: false, config: { gate: GATE } });
  const { septet, repo } = line;
  await septet.cancel(line.runId);
  const { runId } = await septet.start({ task: 'Add the parts.', repo: `file://${repo.dir}`, approvePlan: true });
  const branch = (await waiting(septet, runId).delivered()).branch!;
  repo.commit({ 'other.txt': 'Other.\n' });
  expect(await (await line.goOn(runId, { catchUp: true })).delivered()).toMatchObject({ branch, usd: 0 });
  repo.git('merge', '--quiet', '--ff-only', branch);
  repo.git('branch', '--delete', branch);
  const next = await line.goOn(runId, { text: 'Also part 2.' }, buildPart(2));
  expect(await next.delivered()).toMatchObject({ branch, base: repo.head() });
  expect(await septet.diff(next.runId)).not.toContain('part1.js');
});

test('a catch-up asks when the tests of the other side stop midway', async () => {
  const line = await startLine(rig, [buildPart(1)]);
  await line.delivered();
  const dies = "require('node:test').test('dies', () => process.kill(process.ppid, 'SIGKILL'));\n";
  line.repo.commit({ 'z.test.js': `setTimeout(() => { ${dies} }, 3000);\n` });
  const next = await line.goOn(line.runId, { catchUp: true });
  expect((await next.question()).title).toContain('merged in has tests that cannot be protected');
});
