import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { freePort } from '../../infra/stack/ports';
import { makeRepo, writeFiles } from '../support/repo';
import { latch, waiting } from '../support/runs';
import { onSharedServers } from '../support/shared-servers';
import { createHome } from '../support/stack';
import { buildPart, call, handOff, planOf, PROJECT, startTeam, write } from '../support/team';

test('when a host is lost, status says so, and resume carries on at another that shares no folder with it', async () => {
  const never = latch();
  let lost = false;
  const team = await startTeam({
    plan: () => planOf(2),
    code: async (asked) => {
      if (asked.stage === 1) return undefined;
      if (lost) return handOff(asked);
      if (asked.step === 0)
        return [buildPart(2)[0]!, call('delegate', { agents: [{ name: 'tests', access: 'write', task: 'Test it.' }] })];
      if (asked.step === 1) return write('lost.txt', '');
      await never.opened;
    },
    agent: ({ step }) => (step === 0 ? buildPart(2)[1] : undefined),
  });
  const servers = await onSharedServers(createHome());
  const { databaseUrl, temporal } = servers.servers;
  const env = { ...team.env, SEPTET_DATABASE_URL: databaseUrl, TEMPORAL_ADDRESS: temporal.address };
  const [first, second] = [createHome({ env }), createHome({ env })];
  const [atFirst, atSecond] = [first, second].map(({ home, env }) => {
    writeFiles(home.dir, { 'config.yaml': JSON.stringify({ ...team.config, fleet: 'pair' }) });
    return new Septet({ env });
  });

  const served = dirname(servers.home.dir);
  const repo = makeRepo(PROJECT, join(served, 'shop'));
  const port = await freePort();
  const options = [
    '--listen=127.0.0.1',
    `--port=${port}`,
    `--base-path=${served}`,
    '--reuseaddr',
    '--export-all',
    '--enable=receive-pack',
  ];
  const daemon = spawn(join(repo.git('--exec-path'), 'git-daemon'), ['--verbose', ...options]);
  await once(daemon.stderr, 'data');
  try {
    expect((await second.septet(['up'])).code).toBe(0);
    const { runId } = await atFirst!.start({
      task: 'Add the parts.',
      repo: `git://127.0.0.1:${port}/shop`,
      approvePlan: true,
    });
    const run = waiting(atSecond!, runId);
    const { host } = await run.until(() => team.of('code').some(({ stage, step }) => stage === 2 && step === 2));
    expect(host).toMatchObject({ id: first.home.id, lost: false });

    await first.kill('worker');
    lost = true;
    await first.septet(['down']);
    rmSync(first.home.dir, { recursive: true });
    await run.until((view) => view.host.lost);
    expect((await second.septet(['status', runId])).stdout).toMatch(/septet resume/);

    expect(await atSecond!.resume(runId)).toMatchObject({
      outcome: 'answered',
      detail: expect.stringContaining('was lost'),
    });
    const view = await run.delivered();
    expect(view.host.id).toBe(second.home.id);
    expect(team.of('code').filter(({ stage }) => stage === 1)).toHaveLength(2);
    expect(team.of('code').at(-1)!.brief).toContain('attempt was lost');
    expect(team.of('agent')).toHaveLength(2);
    expect(repo.git('diff', '--name-only', 'main', view.branch!)).toBe(
      'part1.js\npart1.test.js\npart2.js\npart2.test.js',
    );
  } finally {
    daemon.kill();
    await Promise.all([atFirst!.close(), atSecond!.close(), team.provider.close(), first.stop(), second.stop()]);
    await servers.stop();
  }
});
