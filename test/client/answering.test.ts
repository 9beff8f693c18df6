import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Septet } from '../../client';
import { builtFile } from '../../infra/stack/build';
import { needs } from '../support/needs';
import { makeRepo } from '../support/repo';
import { latch, useRig, waiting } from '../support/runs';
import { call, PROJECT, type Script, startTeam } from '../support/team';

const rig = useRig('own servers');
const cli = (...args: string[]) => rig.now.stack.septet(args);
const closers: (() => unknown)[] = [];
afterAll(() => Promise.all(closers.map((close) => close())));

/** What `septet run` needs, in a folder with a space and Korean in its name. */
async function project(script?: Script) {
  const dir = mkdtempSync(join(dirname(rig.now.stack.home.dir), 'my 작업 '));
  const team = await startTeam(script);
  const repo = makeRepo(PROJECT, join(dir, 'repo'));
  const config = join(dir, 'config.yaml');
  writeFileSync(config, JSON.stringify(team.config));
  const septet = new Septet({ env: rig.now.stack.env });
  closers.push(team.provider.close, () => septet.close());
  return { dir, team, repo, config, septet, options: { cwd: repo.dir, env: team.env } };
}

async function appears(read: () => string, pattern: RegExp): Promise<RegExpExecArray> {
  for (const deadline = Date.now() + 150_000; Date.now() < deadline; await sleep(50)) {
    const match = pattern.exec(read());
    if (match) return match;
  }
  throw new Error(`${pattern} never appeared in:\n${read()}`);
}

function collect(stream: NodeJS.ReadableStream): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (more) => (text += more));
  return () => text;
}

test('without a terminal, run prints each question with its commands, and follows to the delivery', async () => {
  const { dir, repo, config, septet, options } = await project();
  writeFileSync(join(dir, 'task.md'), '\ufeff# Café 할인\r\n\r\nAdd the parts.\r\n');
  repo.write({ 'sum.js': 'uncommitted' });
  const child = rig.now.stack.spawn(['run', '--file', '../task.md', '--config', config, '--json'], options);
  const [stdout, stderr, closed] = [collect(child.stdout), collect(child.stderr), once(child, 'close')];
  child.stdin.write('approve\n');

  const [, command, runId] = await appears(stderr, /Add the parts[^]*septet (approve (\w+) --question q1)/);
  expect(stderr()).toMatch(
    new RegExp(`starts from commit ${repo.head().slice(0, 7)}.*\n.*uncommitted changes are left alone`),
  );
  expect((await septet.status(runId)).signals).toEqual([]);
  expect(await cli(...command!.split(' '))).toMatchObject({ code: 0, stdout: '✓ Approved.\n' });

  expect(await closed).toEqual([0, null]);
  expect(runId).toMatch(/^[a-z][a-z\d]{7}$/);
  expect(JSON.parse(stdout())).toMatchObject({
    status: 'delivered',
    branch: `septet/${runId}`,
    repo: repo.dir,
    title: 'Café 할인',
    task: '# Café 할인\n\nAdd the parts.',
  });
  expect(stderr()).toMatch(/Gate +Green on \w{7}: 2 passed[^]*Spend +\S+ of \$20\.00[^]*Delivered septet\//);
  expect(stderr()).not.toContain('\x1b');
  expect(repo.git('status', '--porcelain')).toBe('M sum.js');
  expect(await septet.diff(runId)).toContain('+module.exports = 1;');
  expect((await cli('logs', runId!, '--jobs')).stdout).toMatch(
    /── Gate, on the base commit \w{7} \[exit 0\] \$ npm test\n[^]*── Gate, on \w{7} \(green\) \[exit 0\] \$ npm test\n[^]*part 1/,
  );
});

test('slow: a revised plan cannot be approved before it has been shown', async () => {
  const held = latch();
  const run = await rig.start({ approvePlan: false, script: { code: () => held.opened.then(() => undefined) } });
  await run.question();
  const amendment = 'I approve the plan, but do it on Redis';
  expect(await cli('approve', run.runId, amendment)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('amendment'),
  });
  await run.question();

  const late = await cli('approve', run.runId, '--question', 'q1', '--json');
  expect([late.code, JSON.parse(late.stdout)]).toMatchObject([
    1,
    { outcome: 'ignored', sender: expect.stringMatching(/.@./) },
  ]);
  expect((await cli('reply', run.runId, 'I approve the plan')).code).toBe(1);
  expect(await cli('approve', run.runId)).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('One file for each part.'),
    stderr: expect.stringContaining('repeat the command'),
  });
  expect(run.team.of('code')).toEqual([]);
  expect((await cli('approve', run.runId)).code).toBe(0);

  expect(await cli('reply', run.runId, 'Keep it small.')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('note'),
  });
  expect((await cli('approve', run.runId)).code).toBe(1);
  expect((await cli('status', run.runId)).stdout).toMatch(/Code .*step 1[^]*Ignored approve from/);
  expect(await cli('cancel', run.runId)).toMatchObject({ code: 0, stdout: expect.stringContaining('was cancelled') });
  held.open();
});

test('slow: Ctrl-C detaches, a reading command sets the run going after a reboot, and watch --json sees it end', async () => {
  const { config, septet, options } = await project();
  const child = rig.now.stack.spawn(['run', 'Add the parts.', '--config', config], options);
  const stdout = collect(child.stdout);
  const [, runId = ''] = await appears(stdout, /septet approve (\w+)/);
  child.kill('SIGINT');
  expect(await once(child, 'close')).toEqual([130, null]);
  expect(stdout()).toMatch(new RegExp(`Detached.*\n +septet watch ${runId}`));

  await cli('down');
  expect(JSON.parse((await cli('status', '--json')).stdout)).toMatchObject({ runId, status: 'waiting' });
  expect(Object.keys(rig.now.stack.pids()).sort()).toEqual(['postgres', 'temporal', 'worker']);

  const watcher = rig.now.stack.spawn(['watch', '--json']);
  const [lines, closed] = [collect(watcher.stdout), once(watcher, 'close')];
  await appears(lines, /\n/);
  writeFileSync(config, 'seats: [broken');
  expect((await septet.cancel(runId)).status).toBe('cancelled');
  expect(await closed).toEqual([1, null]);
  const statuses = lines()
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line).status);
  expect([statuses[0], statuses.at(-1)]).toEqual(['waiting', 'cancelled']);
});

test('resume hands the worker a corrected key', async () => {
  const { team, config, septet, options } = await project();
  const wrong = { ...options, env: { [team.provider.keyVariable]: 'a-wrong-key' } };
  const started = await rig.now.stack.septet(
    ['run', 'Add the parts.', '--config', config, '--detach', '--json'],
    wrong,
  );
  const { runId, dirty } = JSON.parse(started.stdout);
  const run = waiting(septet, runId);
  expect([dirty, (await run.question()).kind]).toEqual([false, 'parked']);
  expect((await rig.now.stack.septet(['resume', runId], options)).code).toBe(0);
  expect((await run.question()).kind).toBe('plan');
});

test('a run whose workflow was terminated is parked, and can be cancelled', async () => {
  const [first, second] = await Promise.all([rig.start({ approvePlan: false }), rig.start({ approvePlan: false })]);
  await Promise.all([first, second].map((run) => run.question().then(() => run.handle.terminate())));
  expect(await first.septet.approve(first.runId, { question: 'q1' })).toMatchObject({ outcome: 'ignored' });
  expect(await first.question()).toMatchObject({ kind: 'parked', body: expect.stringContaining('terminated') });
  expect((await second.septet.cancel(second.runId)).status).toBe('cancelled');
});

needs('tmux').test('slow: in a terminal, questions are answered in place, and never by keys typed ahead', async () => {
  const held = latch();
  const { dir, team, repo, config, septet } = await project({
    'plan-check': () => held.opened.then(() => call('submit_concerns', { concerns: [] })),
  });
  const env = { ...rig.now.stack.env, ...team.env, NO_COLOR: '', LANG: 'C.UTF-8' };
  const tmux = (...args: string[]): string =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', 'tmux', ...args], { cwd: dir, env }).toString();
  const screen = (): string => tmux('capture-pane', '-p', '-S', '-');
  const command = [process.execPath, builtFile('client/cli/main.js'), 'run', 'Add the parts.', '--config', config];
  tmux(
    'new-session',
    '-d',
    '-x',
    '80',
    '-y',
    '40',
    '-c',
    repo.dir,
    'sh',
    '-c',
    '"$@"; echo "exit $?"; read _',
    'sh',
    ...command,
  );
  try {
    const [, runId] = await appears(screen, /(\w+) running[^]*Curator .*step 1[^]*Spend[^]*Time/);
    tmux('send-keys', 'approve', 'Enter');
    held.open();
    await appears(screen, /reply TEXT[^]*›\s*$/);
    tmux('send-keys', 'y', 'Enter');
    await appears(screen, /Nothing was sent.*\n›\s*$/);
    expect((await septet.status(runId)).signals).toEqual([]);

    tmux('set-buffer', 'reply 첫째 줄\n\nand a third\n', ';', 'paste-buffer');
    await appears(screen, /amendment[^]*reply TEXT[^]*›\s*$/);
    tmux('send-keys', 'approve', 'Enter');
    await appears(screen, /Delivered septet\/[^]*exit 0/);
    expect((await septet.status(runId)).signals).toMatchObject([
      { signal: 'reply', question: 'q1', text: '첫째 줄\n\nand a third' },
      { signal: 'approve', question: 'q2', outcome: 'answered' },
    ]);
    expect(screen().match(/^Spend/gm)).toHaveLength(1);
  } finally {
    tmux('kill-session');
  }
});
