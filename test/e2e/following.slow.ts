// Following, on a real Gitea: from the browser, at its money limit, stopped in mid-round, and through a whole day.
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { createActivities } from '../../activities';
import { hostQueue } from '../../domain/questions/signals';
import { builtFile } from '../../infra/stack/build';
import { stopProcess, identify } from '../../infra/stack/processes';
import { Store } from '../../infra/store/store';
import { startForge, type TestForge } from '../support/forges';
import { BROWSER, launchBrowser, openPage } from '../support/browser';
import { answering, hostProject } from '../support/following';
import { endless } from '../support/midway';
import { needs } from '../support/needs';
import { waiting } from '../support/runs';
import { onSharedServers } from '../support/shared-servers';
import { createHome } from '../support/stack';
import { write } from '../support/team';
import { until } from '../support/until';
import { startWorkspace } from '../support/workspace';

const DAY_MS = 24 * 3_600_000;

needs('gitea', BROWSER).describe('following', () => {
  let forge: TestForge;
  const closers: (() => unknown)[] = [];
  beforeAll(async () => void (forge = await startForge('gitea')));
  afterEach(async () => {
    for (const close of closers.splice(0).reverse()) await close();
  });
  afterAll(() => forge?.stop());

  async function delivered(follow: object, variables = {}) {
    const stack = await onSharedServers(createHome());
    closers.push(stack.stop);
    const project = await hostProject(stack, forge, follow, variables);
    closers.push(project.close);
    const { runId: first } = await project.septet.start({
      task: 'Add the parts.',
      repo: project.repo.dir,
      approvePlan: true,
    });
    await waiting(project.septet, first).delivered();
    return { ...project, stack, first };
  }

  test('is begun in the browser, takes a private note, keeps to its money, and leaves no follow-up at work', async () => {
    const { stack, env, septet, steps, pages, first } = await delivered({ every: '1s', usd: 0.1 });
    const browser = await launchBrowser();
    closers.push(() => browser.close());
    const { url } = await startWorkspace(stack, { env });
    const { page, trouble } = await openPage(browser, `${url}#/runs/${first}/overview`);
    const card = page.getByRole('region', { name: 'Pull request', exact: true });
    await card.getByLabel('Base branch').fill('next');
    await card.getByLabel('Follow it').check();
    await card.getByRole('button', { name: 'Open pull request' }).click();
    expect(await card.getByRole('alert').textContent()).toContain('has no branch next');
    await card.getByLabel('Base branch').clear();
    await card.getByRole('button', { name: 'Open pull request' }).click();
    await card.getByText('No comment, failed check or conflict has come.').waitFor();
    const runId = (await septet.status(first)).pullRequest!.followedBy!;
    await expect(septet.remove(first)).rejects.toThrow(`Run ${runId} follows`);

    // The pull request has less left than one request could cost, though the run's own limit is $20.
    const note = 'Between us, name the part in a comment.';
    steps.push([write('part1.js', 'module.exports = 1; // One.\n')], answering(['changed', 'Named.']));
    await page.getByLabel('Your answer or note').fill(note);
    await page.getByRole('button', { name: 'Send as a note' }).click();
    await card.getByText('needs you').waitFor();
    await card.getByRole('link', { name: 'Answer 1 note' }).click();
    await page.getByRole('region', { name: 'Question' }).getByText('which the pull request has left').waitFor();
    await page.getByRole('button', { name: 'Raise the limit to' }).click();
    await card.getByRole('link', { name: `Followed by run ${runId}` }).click();
    await card.getByText(/^pushed \w{7}$/).waitFor();
    await page.getByText('Named.').waitFor();
    expect(JSON.stringify([await pages.posted(), await pages.pulls()])).not.toMatch(/Between us|Named\./);
    expect(trouble).toEqual([]);

    // A cancel stops the follow-up too. The next following takes its comment up again, until a merge stops that.
    await pages.comment('rev', 'One more thing.');
    const { rounds } = await waiting(septet, runId)
      .until(({ following }) => following!.rounds[1]?.status === 'waiting')
      .then(({ following }) => following!);
    expect(await septet.cancel(runId)).toMatchObject({
      status: 'cancelled',
      warnings: [expect.stringContaining('no answer')],
    });
    expect((await septet.status(rounds[1]!.runId)).status).toBe('cancelled');

    const again = (await septet.pullRequest(first, { follow: true })).followedBy!;
    const { following: view } = await waiting(septet, again).until(
      ({ following }) => following!.rounds[0]?.status === 'waiting',
    );
    const child = view!.rounds[0]!.runId;
    steps.push(endless);
    await septet.approve(child, { question: (await septet.status(child)).question!.id });
    await until(() => steps.length === 0);
    await pages.merge();
    await waiting(septet, again).until(({ status }) => status === 'merged');
    expect((await septet.status(child)).status).toBe('cancelled');
    expect(await septet.report(again)).toMatch(
      /is merged\. It has had 3 of 10 follow-ups[^]*Answer 1 comment: not pushed/,
    );
  }, 400_000);

  test('a day with no news makes no model request, and keeps the history small', async () => {
    const { stack, env, septet, team, first } = await delivered({ every: '1h' }, { SEPTET_HISTORY_LIMIT: '100' });
    const runId = (await septet.pullRequest(first, { follow: true })).followedBy!;
    await waiting(septet, runId).until(({ following }) => following!.lookedAt);
    await stopProcess(identify(stack.pids().worker!), 'SIGTERM', 30_000);
    const store = await Store.open(stack.servers.databaseUrl);
    const connection = await NativeConnection.connect({ address: stack.servers.temporal.address });
    closers.push(
      () => store.close(),
      () => connection.close(),
    );
    const [requests, events] = [team.asked.length, (await store.journal.read(runId)).length];

    // The real workflow and activities, but that each rest is counted and then cut short.
    const activities = createActivities({ store, home: stack.home, env, gateway: {} as any });
    const temporal = new Client({ connection });
    const executions = new Set<string>();
    let [rested, looks] = [0, 0];
    const look: typeof activities.look = async (call) => {
      const { value, mark } = await activities.look(call);
      executions.add(call.hold.execution);
      [rested, looks] = [rested + value.restMs, looks + 1];
      return { mark, value: { ...value, restMs: rested < DAY_MS ? 1 : value.restMs } };
    };
    const worker = await Worker.create({
      connection,
      taskQueue: hostQueue(stack.home.id),
      workflowBundle: { codePath: builtFile('workflow-bundle.js') },
      activities: { ...activities, look },
    });
    await worker.runUntil(async () => {
      await temporal.workflow.getHandle(runId).signal('resume');
      while (rested < DAY_MS)
        await until(
          (
            (before) => () =>
              looks > before
          )(looks),
        );
    });

    const lengths = await Promise.all(
      [...executions].map(async (id) => (await temporal.workflow.getHandle(runId, id).describe()).historyLength),
    );
    expect([looks, team.asked.length]).toEqual([24, requests]);
    expect(Math.max(...lengths)).toBeLessThan(150);
    // Only the receipt of the signal that woke it.
    expect(await store.journal.read(runId)).toHaveLength(events + 1);
    expect(await store.spans.read(runId, new Date())).toEqual([]);
  }, 400_000);
});
