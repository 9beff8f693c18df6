import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Browser } from 'playwright-core';
import { Septet } from '../../client';
import { temporalProgram } from '../../infra/stack/programs';
import { connectTemporal } from '../../infra/temporal';
import { hasAttributes, howToAddAttributes } from '../../infra/workflow/attributes';
import { BROWSER, launchBrowser, openPage } from '../support/browser';
import { needs } from '../support/needs';
import { makeRepo, writeFiles } from '../support/repo';
import { latch, useRig, waiting } from '../support/runs';
import { PROJECT, startTeam } from '../support/team';
import { until } from '../support/until';

const FILTER = /^ExecutionStatus=.*$/m.exec(readFileSync(join(__dirname, '../../docs/temporal.md'), 'utf8'))![0];

needs(BROWSER).describe("with Temporal's own CLI and web UI alone", () => {
  const rig = useRig();
  let browser: Browser;
  const closers: (() => unknown)[] = [];
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => Promise.all([browser?.close(), ...closers.map((close) => close())]));

  test('runs are started, those that wait for me are listed, and one is read and approved by clicking', async () => {
    const { stack, temporal } = rig.now;
    const held = latch();
    const team = await startTeam({
      plan: ({ brief }) => (brief.includes('Slowly') ? held.opened : undefined) as never,
    });
    const septet = new Septet({ env: stack.env });
    closers.push(team.provider.close, () => septet.close());
    writeFiles(stack.home.dir, { 'config.yaml': JSON.stringify(team.config) });
    const { taskQueue, uiUrl } = JSON.parse((await stack.septet(['up', '--json'], { env: team.env })).stdout).temporal;
    const { 'package.json': _, ...files } = PROJECT;
    const { dir: repo } = makeRepo(files, join(dirname(stack.home.dir), 'shop'));

    // Other suites share this server.
    const me = `ada-${stack.home.id}`;
    const program = await temporalProgram(stack);
    const cli = (...args: string[]) => promisify(execFile)(program, args, { env: stack.env });
    const asking = (input: object) => ['--type', 'septet', '--task-queue', taskQueue, '--input', JSON.stringify(input)];
    const start = (input: unknown, type = 'septet') =>
      temporal.workflow.start(type, { workflowId: `${me}-${Math.random()}`, taskQueue, args: [input] });
    const runOf = async (task: string) => {
      const find = async () => (await septet.list()).find(({ title }) => title === task);
      await until(find);
      const { runId } = (await find())!;
      return { runId, handle: temporal.workflow.getHandle(runId), ...waiting(septet, runId) };
    };

    for (const [input, cause, type] of [
      [{ task: 'Add.' }, /repo: .*expected string/],
      ['Add the parts.', /must be \{"task"/],
      [{ task: ' ', repo }, /task is empty/],
      [{ task: 'Add.', repo: 'shop' }, /absolute path/],
      [{ task: 'Add.', repo, aprovePlan: true }, /aprovePlan/],
      [{ task: 'Add.', repo, from: 'nowhere' }, /nowhere/],
      [{ task: 'Add.', repo }, /The type is septet/, 'Septet'],
    ] as const) {
      await expect((await start(input, type)).result()).rejects.toMatchObject({
        cause: { message: expect.stringMatching(cause) },
      });
    }
    expect(await septet.list()).toEqual([]);

    await cli('workflow', 'start', '--workflow-id', me, ...asking({ task: 'Add the parts.', repo, owner: me }));
    await cli(
      'schedule',
      'create',
      '--schedule-id',
      me,
      '--paused',
      '--interval',
      '24h',
      ...asking({ task: 'Nightly.', repo }),
    );
    await cli('schedule', 'trigger', '--schedule-id', me);
    const slowly = await start({ task: 'Slowly.', repo, owner: me });
    await start({ task: 'Broken.', repo, owner: me });
    const [mine, theirs, working, parked] = await Promise.all([
      runOf('Add the parts.'),
      runOf('Nightly.'),
      runOf('Slowly.'),
      runOf('Broken.'),
    ]);
    await Promise.all([mine, theirs, parked].map((run) => run.question()));
    await parked.handle.terminate('Mend the roof');
    await until(async () => (await parked.handle.query<any>('status').catch(() => ({}))).state === 'parked');
    await until(async () => (await working.handle.query<any>('status')).doing[0] === 'Architect: plan.architect');
    expect((await septet.status(theirs.runId)).owner).toContain(me);
    const receipt = await septet.approve(mine.runId, { question: 'q7' });
    expect(receipt).toEqual((await septet.status(mine.runId)).signals[0]);
    expect(await mine.handle.executeUpdate('receipt', { args: [receipt.key] })).toEqual(receipt);

    const filter = FILTER.replace('"ada"', `"${me}"`);
    await until(async () => (await temporal.workflow.count(filter)).count === 2);
    const { page } = await openPage(
      browser,
      `${uiUrl}/namespaces/default/workflows?query=${encodeURIComponent(filter)}`,
    );
    const rows = page.getByTestId('workflows-summary-configurable-table-row');
    await rows.getByRole('link', { name: mine.runId }).waitFor();
    const listed = (await rows.allInnerTexts()).map(
      (row) => [mine, parked].find(({ runId }) => row.includes(runId))?.runId,
    );
    expect(listed.sort()).toEqual([mine.runId, parked.runId].sort());

    const details = page.locator('iframe').last().contentFrame();
    const read = async ({ runId }: { runId: string }, ...texts: string[]) => {
      await rows.getByRole('link', { name: runId }).click();
      await page.getByRole('tab', { name: 'User Metadata' }).click();
      for (const text of texts) await details.getByText(text).waitFor();
    };
    const inbox = page.url();
    await read(parked, 'Mend the roof');
    await page.goto(inbox);
    await read(mine, 'One file for each part.', 'Part 1 gives 1.', 'Question q7 is not open');
    expect(team.of('code')).toEqual([]);

    await page.getByRole('button', { name: 'More Actions' }).click();
    await page.locator('[data-testid=signal-button]:visible').click();
    await page.locator('[data-testid=signal-select-button]:visible').click();
    await page.getByRole('option', { name: /^approve/ }).click();
    await page.locator('[data-testid=confirm-modal-button]:visible').click();
    await slowly.cancel();

    const { plan, signals, branch } = await mine.delivered();
    await page.close();
    expect(plan?.approval).toMatchObject({ inAdvance: false });
    expect(signals.at(-1)).toMatchObject({ signal: 'approve', outcome: 'answered', question: 'q1' });
    await working.until(({ status }) => status === 'cancelled');
    expect(await temporal.workflow.getHandle(me).result()).toMatchObject({ runId: mine.runId, branch });

    const steps = (await mine.handle.fetchHistory()).events!.filter(
      (event) => event.activityTaskScheduledEventAttributes ?? event.markerRecordedEventAttributes,
    );
    expect(steps.length).toBeGreaterThan(20);
    expect(steps.filter(({ userMetadata }) => !userMetadata?.summary)).toEqual([]);
  });

  test('where the search attributes cannot be added, Septet knows, and the command that it names adds them', async () => {
    const { stack } = rig.now;
    const namespace = `full-${stack.home.id}`;
    const program = await temporalProgram(stack);
    const cli = (line: string) => promisify(execFile)(program, line.split(' '), { env: stack.env });
    const temporal = await connectTemporal({ temporal: { ...stack.servers.temporal, namespace } });
    closers.push(() => temporal.connection.close());
    await cli(`operator namespace create --namespace ${namespace}`);
    // A namespace has room for ten of this type.
    const others = Array.from({ length: 8 }, (_, at) => `--name Other${at}`);
    const change = (how: string) => cli(`operator search-attribute ${how} --namespace ${namespace}`);
    await until(() => change(`create ${others.join(' --type Keyword ')} --type Keyword`).catch(() => false));
    expect(await hasAttributes(temporal)).toBe(false);

    await change(`remove --yes ${others.join(' ')}`);
    await cli(howToAddAttributes(namespace).replace('temporal ', ''));
    expect((await change('list')).stdout).toMatch(/SeptetOwner +Keyword/);
    await until(() => hasAttributes(temporal));
  });
});
