import { existsSync } from 'node:fs';
import { startLine } from '../support/follow-ups';
import { useRig, waiting } from '../support/runs';
import { buildPart, call, handOff, testFile, write } from '../support/team';

const rig = useRig();

test('a branch is continued after gc and caught up, with all that its runs knew and its people added', async () => {
  const line = await startLine(rig, [
    async () => (await line.septet.note(line.runId, 'Never touch CHANGES.md.'), buildPart(1)),
    (asked) => handOff(asked, { description: 'Adds the first part.' }),
  ]);
  const { repo, septet, runId, env } = line;
  const cli = (...args: string[]) => rig.now.stack.septet(args, { cwd: repo.dir, env });
  const branch = (await line.delivered()).branch!;
  expect((await cli('reply', runId, 'More.')).stderr).toContain(`septet continue ${runId} "TEXT"`);
  await cli('gc');
  expect(existsSync(rig.now.stack.home.runDir(runId))).toBe(false);

  // A person adds to the branch, and main moves without a conflict.
  const persons = line.commitOn(branch, { 'by-hand.txt': 'Mine.\n' });
  repo.commit({ 'main.js': 'module.exports = 7;\n', 'main.test.js': testFile('main', `require('./main'), 7`) });
  const second = await line.goOn(runId, { text: 'Also part 2.' }, buildPart(2));
  const view = await second.delivered();
  expect(view).toMatchObject({ branch, parent: runId, behind: { branch: 'main', commits: 1, conflicts: [] } });
  expect(repo.git('rev-parse', `${branch}~`)).toBe(persons);
  for (const known of ['Add the parts.', 'One file for each part.', 'Never touch CHANGES.md.', 'Also part 2.'])
    for (const duty of ['plan', 'code', 'break'] as const) expect(second.asked(duty)[0]!.brief).toContain(known);
  expect(second.asked('code')[0]!.brief).toContain('Adds the first part.');
  const status = (await cli('status')).stdout.replace(/\s+/g, ' ');
  expect(status).toContain('main has 1 commit that this branch lacks, and merges without a conflict.');
  expect(status).toContain(`septet continue ${second.runId} --catch-up`);

  const requests = line.team.asked.length;
  const clean = JSON.parse((await cli('continue', '--catch-up', '--json')).stdout);
  expect(clean).toMatchObject({ status: 'delivered', branch, parent: second.runId, base: repo.head(), usd: 0 });
  expect([clean.behind, line.team.asked.length]).toEqual([undefined, requests]);
  expect(repo.git('rev-parse', `${branch}^1`, `${branch}^2`)).toBe(`${view.commit}\n${repo.head()}`);
  expect(await septet.diff(clean.runId)).not.toContain('main.js');

  // Now main conflicts, and brings a test that Code tries to lose. The first run's id still means the whole branch.
  repo.commit({ 'part1.js': 'module.exports = "main";\n', 'new.test.js': testFile('new on main', '1, 1') });
  repo.git('switch', '--quiet', branch);
  const conflict = await line.goOn(
    runId,
    { catchUp: true },
    (asked) => handOff(asked),
    (asked) => [
      write('part1.js', 'module.exports = 1; // both\n'),
      call('shell', { cmd: 'rm new.test.js' }),
      handOff(asked),
    ],
    [write('new.test.js', testFile('new on main', '1, 1'))],
  );
  const question = await conflict.question();
  expect(question).toMatchObject({ kind: 'tests', body: expect.stringContaining('new on main') });
  await septet.reply(conflict.runId, { question: question.id, text: 'Keep it.' });
  const resolved = await conflict.delivered();
  expect(conflict.asked('code')[1]!.news).toContain('part1.js still has conflict markers.');
  expect([...new Set(conflict.asked().map(({ duty }) => duty))].sort()).toEqual(['break', 'code', 'curate']);
  expect(conflict.asked('break')[0]!.brief).toMatch(/^-<{7} yours[^]*^\+module.exports = 1; \/\/ both/m);
  // The branch is checked out, so it stays where it is.
  expect([resolved.branch, repo.head(), repo.git('status', '--short')]).toEqual([
    `septet/${conflict.runId}`,
    clean.commit,
    '',
  ]);
  expect(resolved.warnings).toContainEqual(expect.stringContaining(`${branch} is checked out`));
  expect(repo.git('rev-parse', `${resolved.branch}~^@`)).toBe(`${clean.commit}\n${repo.git('rev-parse', 'main')}`);
  expect(await septet.report(conflict.runId)).toContain(`It continues run \`${runId}\`.`);
});

test('slow: --with-changes starts from the checkout and leaves it alone, and no RUN means this repository', async () => {
  const line = await startLine(rig, [buildPart(1)], { approvePlan: false });
  const { repo, septet, env } = line;
  await septet.cancel(line.runId);
  const config = repo.dir.replace(/repo$/, 'config.yaml');
  const cli = (...args: string[]) => rig.now.stack.septet([...args, '--config', config], { cwd: repo.dir, env });
  repo.commit({ '.gitignore': 'secret.txt\n' });
  repo.write({ 'staged.txt': 'Staged.\n', 'secret.txt': 'Ignored.\n' });
  repo.git('add', 'staged.txt');
  repo.write({ 'sum.js': 'exports.sum = (a, b) => b + a;\n', 'new file.txt': 'New.\n' });
  const checkout = () => [repo.git('status', '--porcelain=v2', '--branch'), repo.git('stash', 'list')];
  const before = checkout();

  const started = JSON.parse(
    (await cli('run', 'Add a part.', '--with-changes', '--approve-plan', '--detach', '--json')).stdout,
  );
  const { branch } = await waiting(septet, started.runId).delivered();
  expect(checkout()).toEqual(before);
  expect(repo.git('rev-parse', `${branch}~`, `${branch}~2`)).toBe(`${started.commit}\n${repo.head()}`);
  expect(repo.git('diff', '--name-only', 'main', started.commit)).toBe('new file.txt\nstaged.txt\nsum.js');

  const elsewhere = await rig.start({ approvePlan: false });
  expect(JSON.parse((await cli('status', '--json')).stdout).runId).toBe(started.runId);
  await elsewhere.septet.cancel(elsewhere.runId);
  const nowhere = await rig.now.stack.septet(['continue', 'Add more parts.'], { env });
  expect(nowhere).toMatchObject({ code: 2, stderr: expect.stringContaining('no repository that has a run') });
});
