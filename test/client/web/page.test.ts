import type { Browser, Locator, Page } from 'playwright-core';
import type { RunView } from '../../../domain/run/run-view';
import { BROWSER, launchBrowser, type OpenPage, openPage } from '../../support/browser';
import { png } from '../../support/images';
import { needs } from '../../support/needs';
import { imagesSent } from '../../support/providers/image-rules';
import type { TestRepo } from '../../support/repo';
import { latch, type TestRun, useRig } from '../../support/runs';
import { buildPart, call, handOff, planOf, type Script, type Team, write } from '../../support/team';
import { seatTeam, startWorkspace, type TestWorkspace } from '../../support/workspace';
import { answerField, button, region, tab as tabLink } from './stage';

const AMENDMENT = 'Call it “부분”, s’il vous plaît.\nKeep the rest.';

const amendable: Script = {
  plan: ({ step }) => planOf(1, { design: step === 0 ? 'The first design.' : `Design number ${step + 1}.` }),
};

const hasFocus = (locator: Locator): Promise<boolean> => locator.evaluate((node) => node.matches(':focus'));

function paste(field: Locator, image: Buffer): Promise<void> {
  return field.evaluate(
    (node, bytes) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([new Uint8Array(bytes)], 'image.png', { type: 'image/png' }));
      node.dispatchEvent(new ClipboardEvent('paste', { clipboardData, cancelable: true }));
    },
    [...image],
  );
}

needs(BROWSER).describe('the browser workspace', () => {
  const rig = useRig();
  let browser: Browser;
  let workspace: TestWorkspace;
  let team: Team;
  let repo: TestRepo;
  let opened: OpenPage;

  beforeAll(async () => {
    ({ team, repo } = await seatTeam(rig.now.stack, amendable, 'anthropic'));
    workspace = await startWorkspace(rig.now.stack, { cwd: repo.dir });
    browser = await launchBrowser();
  });
  afterEach(async () => {
    await opened.page.close();
    expect(opened.trouble).toEqual([]);
  });
  afterAll(() => Promise.all([browser?.close(), team?.provider.close()]));

  async function open(run?: TestRun, { url } = workspace): Promise<Page> {
    opened = await openPage(browser, `${url}#/${run ? `runs/${run.runId}/overview` : 'new'}`);
    return opened.page;
  }

  test('an answer is read, a quick change follows it, and its evidence shows its strength', async () => {
    const check = `require('node:assert').equal(require('./sum').sum(n, 0), 2 * n)`;
    const run = await rig.start({
      config: { limits: { quickLines: 1 } },
      script: {
        plan: () => call('answer_without_change', { answer: 'It **adds**.' }),
        code: (asked) => [
          write('twice.test.js', `for (const n of [1, 2]) require('node:test').test('twice', () => ${check});\n`),
          write('sum.js', 'exports.sum = (a, b) => a + (b || a);\n'),
          handOff(asked),
        ],
        validate: () => call('submit_evidence', { criteria: [{ id: 'task', tests: ['twice'] }] }),
      },
    });
    // A follow-up needs the keys of this run's own team.
    const page = await open(run, await startWorkspace(rig.now.stack, { env: run.env }));
    await region(page, 'Answer').locator('strong', { hasText: 'adds' }).waitFor();
    await answerField(page).fill('Double it when there is nothing to add.');
    await button(page, 'Continue without a plan').click();
    await region(page, 'Question').getByText('Give it the full review?').waitFor();
    await button(page, 'Give it the full review').click();
    await page.getByText('Delivered on').waitFor();
    await tabLink(page, 'Evidence').click();
    await page.getByText('twice (2 cases) failed before, and passes now').waitFor();
    expect(await run.septet.report(/runs\/(\w+)/.exec(page.url())![1])).toContain('`twice` (2 cases): failed before');
  });

  test('a run is started, its plan amended and approved, and its result read', async () => {
    const page = await open();
    await page.getByRole('textbox', { name: 'Task' }).fill('Add the parts.');
    await paste(page.getByRole('textbox', { name: 'Task' }), png(300, 100));
    await button(page, 'Remove image.png').waitFor();
    await page.getByLabel('Start from').fill('no-such-branch');
    await button(page, 'Start run').click();
    expect(await page.getByRole('alert').textContent()).toContain('no-such-branch');
    await page.getByLabel('Start from').clear();
    await page.keyboard.press('Control+Enter');

    await region(page, 'Question').getByText('The first design.').waitFor();
    await page.keyboard.press('r');
    await page.keyboard.insertText(AMENDMENT);
    await paste(answerField(page), png(9000, 30));
    await button(page, 'Remove image.jpg').waitFor();
    await button(page, 'Send the amendment').click();
    await region(page, 'Question').getByText('Design number 2.', { exact: true }).waitFor();
    expect(team.of('plan').at(-1)?.news).toContain(AMENDMENT);
    expect(imagesSent(team.of('plan').at(-1)?.body).map(({ mediaType }) => mediaType)).toEqual([
      'image/png',
      'image/jpeg',
    ]);
    expect(team.of('code')).toEqual([]);

    await button(page, 'Approve the plan').click();
    const branch = (await page.getByText('Delivered on').locator('code').textContent())!;
    expect(repo.git('show', `${branch}:part1.js`)).toBe('module.exports = 1;');
    expect(await region(page, 'Timeline').getByRole('group').locator('b').allTextContents()).toEqual(
      'Architect Code Gate Breaker Skeptic Reviewer Validator Curator'.split(' '),
    );
    // The Architect's bar is broken where it waited for the amendment.
    expect(await page.getByRole('group', { name: 'Architect' }).getByRole('link').count()).toBe(2);
    expect(await page.getByRole('group', { name: 'Gate' }).getByRole('link', { name: /green/ }).count()).toBe(2);

    const link = await page.getByRole('link', { name: 'Temporal' }).getAttribute('href');
    const { headers } = await fetch(new URL(link!, workspace.url), { redirect: 'manual' });
    expect(headers.get('location')).toMatch(new RegExp(`^http://.*/workflows/${branch.replace('septet/', '')}$`));

    await page.getByRole('group', { name: 'Code' }).getByRole('link').first().click();
    await page.getByText('hand_off', { exact: true }).waitFor();
    await page.keyboard.press('2');
    await region(page, 'Plan').getByText('revision 2, approved by').waitFor();
    await page.keyboard.press('3');
    await page.getByRole('cell', { name: '+ module.exports = 1;' }).waitFor();
    await page.keyboard.press('5');
    await region(page, 'Stage 1: Part 1').getByText('met', { exact: true }).waitFor();
    await page.keyboard.press('7');
    await region(page, 'Report').getByText('Part 1 gives 1.').waitFor();

    await page.setViewportSize({ width: 360, height: 700 });
    expect(await page.locator('main').evaluate((main) => main.scrollWidth)).toBe(360);
    await page.keyboard.press('t');
    await page.reload();
    expect(await page.locator('html').getAttribute('data-theme')).toBe('dark');
  });

  test('a question that replaced the one being read is not answered unread, and typing is not disturbed', async () => {
    const run = await rig.start({ script: amendable, approvePlan: false });
    const amendElsewhere = async () => {
      await run.septet.reply(run.runId, { question: question.id, text: 'Change it.' });
      question = await run.question();
    };
    let question = await run.question();
    const page = await open(run);
    await region(page, 'Question').getByText('The first design.').waitFor();

    // The page has not heard of the second plan when the click comes.
    const news = latch();
    await page.route(`**/api/runs/${run.runId}`, (route) => news.opened.then(() => route.continue()));
    await page.waitForRequest(`**/api/runs/${run.runId}`);
    await amendElsewhere();
    await button(page, 'Approve the plan').click();
    await page.getByRole('status').getByText('decided nothing').waitFor();
    news.open();
    await button(page, 'Read the question').waitFor();
    expect(await button(page, 'Approve the plan').count()).toBe(0);
    await button(page, 'Read the question').click();
    await region(page, 'Question').getByText('Design number 2.', { exact: true }).waitFor();

    // The page hears of the third while the person is typing.
    await answerField(page).pressSequentially('I approve');
    expect(await button(page, 'Approve the plan').isDisabled()).toBe(true);
    await amendElsewhere();
    await button(page, 'Read the question').waitFor();
    expect(await hasFocus(answerField(page))).toBe(true);
    await page.keyboard.type(' the plan');
    await page.keyboard.press('Control+Enter');
    expect(await answerField(page).inputValue()).toBe('I approve the plan');

    const note = await page.request.post(new URL(`/api/runs/${run.runId}/reply`, workspace.url).href, {
      params: { token: workspace.token },
      data: { text: 'A note that was written before the question came.' },
    });
    expect(await note.json()).toMatchObject({ outcome: 'noted' });

    await button(page, 'Cancel run').click();
    await button(page, 'Cancel the run').click();
    await page.getByText('this text was not sent').waitFor();
    await page.getByText('Nothing was built').waitFor();
    const view: RunView = await run.septet.status(run.runId);
    expect([view.status, view.plan?.approval]).toEqual(['cancelled', undefined]);
    expect(view.signals.map(({ signal, question, outcome }) => [signal, question, outcome])).toEqual([
      ['reply', 'q1', 'answered'],
      ['approve', 'q1', 'ignored'],
      ['reply', 'q2', 'answered'],
      ['reply', undefined, 'noted'],
    ]);
  });

  test('a parked run takes a note once, and is resumed', async () => {
    let credit = false;
    const script: Script = { plan: () => (credit ? undefined : { error: { status: 402 } }) };
    const run = await rig.start({ script, approvePlan: false });
    const page = await open(run);
    await region(page, 'Question').getByText('The run is parked').waitFor();
    expect(await button(page, 'Approve the plan').count()).toBe(0);

    await answerField(page).fill('Mind the README.');
    // Neither the response nor any news reaches the page, so the person sends the note again.
    await page.route(`**/api/runs/${run.runId}`, (route) => route.abort());
    await page.route('**/reply', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await button(page, 'Send as a note').click();
    await page.getByRole('status').getByText('does not answer').waitFor();
    await button(page, 'Send as a note').click();
    await page.getByRole('status').getByText('Kept as a note').waitFor();
    await page.unrouteAll();
    expect((await run.septet.status(run.runId)).signals).toHaveLength(1);
    credit = true;
    await button(page, 'Try again').click();
    await region(page, 'Question').getByText('Approve the plan?').waitFor();
    await region(page, 'Answers and notes').getByText('Planned.').waitFor();
  });

  test('text from people, models and repositories stays text in every view', async () => {
    const html = '<img src=x onerror=alert(1)><script>alert(2)</script>';
    const markdown = `${html} [run](javascript:alert(3)) ![pixel](http://127.0.0.1:9/p.png) &lt;b&gt; \u202e`;
    const finding = { title: html, severity: 'minor', file: 'sum.js', line: 1, detail: markdown };
    const run = await rig.start({
      task: `${html}\n${markdown}`,
      script: {
        plan: () => {
          const stages = [{ title: html, goal: markdown, criteria: [{ id: 'AC-1', text: html }] }];
          return planOf(1, { title: html, design: markdown, stages });
        },
        code: (asked) =>
          asked.step === 0
            ? [...buildPart(1), write('<i>é 한.html', `${markdown}\r\n`), write('<b>.png', '\0')]
            : handOff(asked),
        break: () =>
          call('submit_findings', { findings: [{ ...finding, detail: `${markdown}\n\n${'>'.repeat(900)}` }] }),
      },
    });
    const page = await open(run);
    const { assignments } = await run.delivered();
    await page.getByText('Delivered on').waitFor();

    for (const tab of ['Overview', 'Plan', 'Changes', 'Review', 'Evidence', 'Report', 'Logs']) {
      await tabLink(page, tab).click();
      await page.getByRole('link', { name: tab }).and(page.locator('[aria-current]')).waitFor();
      if (tab === 'Logs') {
        await page.locator(`.assignments [href$="/${assignments.find(({ seat }) => seat === 'code')?.id}"]`).click();
        await page.getByText('write_file', { exact: true }).last().click();
      }
      if (tab === 'Review') await region(page, 'Files that no judge read').getByText('<b>.png').waitFor();
      if (tab === 'Changes') await region(page, '<i>é 한.html').waitFor();
      await page.locator('#content').getByText(html).first().waitFor();
      expect([tab, await page.locator('main :is(img, script, iframe, [href^=javascript])').count()]).toEqual([tab, 0]);
    }
  });
});
