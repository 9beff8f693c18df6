// Every kind of run, from a client that has nothing but a URL and a token, against a real forge.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { connectTemporal } from '../../infra/temporal';
import { due } from '../support/briefs';
import { startForge } from '../support/forges';
import { needs } from '../support/needs';
import { makeRepo, writeFiles } from '../support/repo';
import { latch, waiting } from '../support/runs';
import { startServer } from '../support/serving';
import { onSharedServers } from '../support/shared-servers';
import { createHome } from '../support/stack';
import { buildPart, call, handOff, messagesIn, PROJECT, startTeam } from '../support/team';
import { until } from '../support/until';

async function scenario(): Promise<void> {
  const paused = latch();
  let part = 1;
  const team = await startTeam({
    async code(asked) {
      await paused.opened;
      const answers = messagesIn(asked).map((id) => ({ id, answer: 'Added.', outcome: 'changed' }));
      return asked.step === 0 ? buildPart(part++) : handOff(asked, { answers });
    },
    validate: (asked) => call('submit_evidence', { criteria: due(asked).map((id) => ({ id, tests: ['part 3'] })) }),
  });
  const [forge, server, laptop] = [await startForge('gitea'), await onSharedServers(createHome()), createHome()];
  const temporal = await connectTemporal(server.servers);
  try {
    const checkout = makeRepo({ 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] });
    const hosted = await forge.host(checkout);
    const gitconfig = join(dirname(server.home.dir), 'gitconfig');
    writeFileSync(gitconfig, `[credential]\nusername = ana\nhelper = "!f() { echo password=$TEST_FORGE_LOGIN; }; f"\n`);
    Object.assign(server.env, team.env, forge.env, { GIT_CONFIG_GLOBAL: gitconfig });
    const config = {
      ...team.config,
      ...forge.config,
      follow: { every: '1s' },
      serve: { repos: [`${forge.url}/rev/*`] },
    };
    writeFiles(server.home.dir, { 'config.yaml': JSON.stringify(config) });
    const url = await startServer(server);
    const token = (await server.septet(['people', 'add', 'kim', '--email', 'kim@example.com'])).stdout.trim();
    Object.assign(laptop.env, { SEPTET_URL: url, SEPTET_TOKEN: token });
    const kim = new Septet({ env: laptop.env });
    const septet = async (...args: string[]) => {
      const { code, stdout, stderr } = await laptop.septet([...args, '--json'], { cwd: checkout.dir });
      if (code !== 0) throw new Error(`septet ${args.join(' ')}: ${code} ${stderr}`);
      return JSON.parse(stdout);
    };

    const { runId } = await septet('run', await hosted.openIssue('Add part 1', 'Please.', []), '--quick', '--detach');
    expect(await septet('pause')).toMatchObject({ sender: 'kim' });
    paused.open();
    await waiting(kim, runId).until(({ question }) => question?.kind === 'paused');
    await septet('resume', runId);
    const first = await waiting(kim, runId).delivered();
    expect(first).toMatchObject({
      kind: 'quick',
      title: 'Add part 1',
      signals: [{ signal: 'pause' }, { sender: 'kim' }],
    });

    const second = await septet('continue', runId, 'Also part 2.', '--quick');
    expect(second).toMatchObject({ status: 'delivered', owner: 'kim', branch: first.branch });
    await hosted.git(checkout, 'fetch');
    const reviewed = await septet('review', `origin/${first.branch}`, '--base', `origin/${first.branch}~1`);
    expect(reviewed).toMatchObject({ status: 'reviewed', owner: 'kim', base: first.commit, repo: hosted.url });

    const pull = await septet('pr', second.runId, '--follow');
    expect(await septet('review', pull.url, '--post')).toMatchObject({ status: 'reviewed', repo: hosted.url });
    await expect(septet('review', `${forge.url}/eve/shop/pulls/1`)).rejects.toThrow('does not work on');
    await hosted.comment('rev', 'Add part 3.');
    const follower = waiting(kim, pull.followedBy);
    const [round] = (await follower.until(({ following }) => following?.rounds.length)).following!.rounds;
    await waiting(kim, round!.runId).delivered();
    await follower.until(({ following }) => following?.rounds[0]?.pushed);
    await hosted.git(checkout, 'fetch');
    expect(checkout.git('log', '--format=%ae', `main..origin/${pull.branch}`).split('\n')).toEqual(
      Array(3).fill('kim@example.com'),
    );
    expect(await septet('list', '--mine', '--sum')).toMatchObject([{ owner: 'kim', runs: 6 }]);

    await expect(septet('rm', second.runId)).rejects.toThrow(`septet cancel ${pull.followedBy}`);
    expect(await septet('cancel', pull.followedBy)).toMatchObject({ cancelledBy: 'kim' });
    await septet('rm', second.runId);
    // Temporal takes up to a minute.
    const isGone = ({ name }: Error) => name === 'WorkflowNotFoundError';
    await until(() =>
      temporal.workflow
        .getHandle(second.runId)
        .describe()
        .then(() => false, isGone),
    );
  } finally {
    await Promise.all([temporal.connection.close(), team.provider.close(), forge.stop(), server.stop(), laptop.stop()]);
  }
}

needs('gitea').test('quick, pause, continue, review, pr, follow and rm work through a server', scenario, 500_000);
