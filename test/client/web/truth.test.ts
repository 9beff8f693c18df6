import { homedir } from 'node:os';
import type { Locator, Page } from 'playwright-core';
import { BROWSER } from '../../support/browser';
import { needs } from '../../support/needs';
import { building, coding, delivered, excusable, excused, finding, GREEN, handOff, planned } from './journals';
import { diffOf, following } from './showcase';
import { answerField, button, region, Stage, tab } from './stage';

const PLAN = { kind: 'plan', revision: 1 } as const;
const MONEY = { kind: 'limit', limit: 'money', reason: '$19.90 is spent.', raiseTo: { usd: 40 } } as const;
const bar = (page: Page): Locator => page.getByRole('form', { name: 'Answer' }).getByRole('status');

needs(BROWSER).describe('what the page says is true', () => {
  const stage = new Stage();

  test('a tab says that its question was answered in another, and how', async () => {
    const run = await stage.run('Two tabs', planned);
    await run.ask(PLAN);
    const [a, b] = await Promise.all([run.open(), run.open()]);
    await button(a, 'Approve the plan').click();
    await bar(a).getByText('Approved.').waitFor();
    await run.add(coding, ...excusable);
    await run.ask({ kind: 'tests' });
    await button(a, 'Excuse the change').waitFor();

    await button(b, 'Read the question').click();
    await answerField(b).fill('Keep that test.');
    await button(b, 'Refuse, and tell Code').click();
    await bar(a).getByText('answered elsewhere').waitFor();
    expect(await bar(a).textContent()).toMatch(
      /^“Excuse this test\?.*by ana@laptop: “Keep that test.” Refused: [^.]*\.$/,
    );
    await bar(b).getByText('Refused').waitFor();
    expect(await bar(b).textContent()).not.toContain('elsewhere');
  });

  test('an amendment does not become a note unnoticed, nor does a receipt outlive its moment', async () => {
    const run = await stage.run('An amendment', planned);
    const page = await run.open();
    await answerField(page).fill('Mind the README.');
    await button(page, 'Send as a note').click();
    await bar(page).getByText('No question was open').waitFor();
    const question = await run.ask(PLAN);
    await button(page, 'Send the amendment').waitFor();
    expect(await bar(page).textContent()).not.toContain('No question');

    await answerField(page).fill('I approve the plan');
    await button(page, 'Send: Approve the plan').waitFor();
    await answerField(page).fill('Before tax.');
    await page.getByRole('link', { name: 'New run' }).click();
    await run.signal('approve', { question });
    await page.goBack();
    await bar(page).getByText('answered elsewhere, by bo@desk: Approved. Your text was not sent.').waitFor();
    await button(page, 'Send as a note').click({ trial: true });
    await answerField(page).press('Control+Enter');
    await answerField(page).pressSequentially(' Please.');
    await button(page, 'Send as a note').click();
    await bar(page).getByText('Kept as a note').waitFor();
    expect((await run.signals()).map(({ text }) => text)).toEqual([
      'Mind the README.',
      undefined,
      'Before tax. Please.',
    ]);
    expect(await bar(page).textContent()).not.toContain('elsewhere');
  });

  test('a note whose response is lost is seen to have arrived, and one that did not arrive can be sent again', async () => {
    const run = await stage.run('A lost response', building);
    const page = await run.open();
    await page.route('**/reply', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await answerField(page).fill('First.');
    await button(page, 'Send as a note').click();
    await bar(page).getByText('Kept as a note').waitFor();
    expect([await answerField(page).inputValue(), await bar(page).locator('.bad').count()]).toEqual(['', 0]);

    await page.route('**/reply', (route) => route.fulfill({ status: 502, body: '<h1>Bad gateway</h1>' }), { times: 1 });
    await answerField(page).fill('Second.');
    await button(page, 'Send as a note').click();
    await bar(page).getByText('The workspace does not answer').waitFor();
    await button(page, 'Send as a note').click();
    await bar(page).getByText('Kept as a note').waitFor();
    expect(await bar(page).locator('.bad').count()).toBe(0);
    expect((await run.signals()).map(({ text }) => text)).toEqual(['First.', 'Second.']);
  });

  test('the report keeps up with a review, and an excused gate is no plain green', async () => {
    const run = await stage.run('A report', [...building, ...excusable]);
    await run.signal('approve', { question: await run.ask({ kind: 'tests' }) });
    await run.add(excused, { type: 'phase', phase: 'review' });
    const page = await run.open('report');
    await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    await region(page, 'Report').getByText('with 1 test excused').waitFor();
    await run.add(
      { type: 'broke', findings: [finding('F1', 'A code applies twice', 'src/discount.js:4')], fixed: [] },
      { type: 'ruled', rulings: [{ id: 'F1', confirmed: true, reason: 'It does.', status: 'confirmed' }] },
    );
    await region(page, 'Report').getByText('Confirmed, and not fixed.').waitFor();
    await button(page, 'Copy as Markdown').click();
    await button(page, 'Copied').waitFor();
    const { markdown } = await stage.backend.call('report', { run: run.runId });
    expect(await page.evaluate('navigator.clipboard.readText()')).toBe(markdown);
    expect(markdown).toMatch(/## Left open[^#]*tests excused\*\* by bo@desk: Codes replace coupons/);
  });

  test('the form for a new run is kept whole, and its errors are in its own words', async () => {
    const run = await stage.run('Something to look at', [...building, handOff(GREEN), ...delivered]);
    const page = await stage.open('new');
    await page.getByRole('textbox', { name: 'Task' }).fill('Add codes.');
    await page.getByLabel('Repository').fill('~/no such folder');
    await page.getByLabel('Start from').fill('topic');
    await page.getByLabel('Quick').check();
    await page.locator(`[href*="/${run.runId}/"]`).click();
    await tab(page, 'Plan').waitFor();
    await page.goBack();
    expect([await page.getByLabel('Start from').inputValue(), await page.getByLabel('Quick').isChecked()]).toEqual([
      'topic',
      true,
    ]);
    await button(page, 'Start run').click();
    expect(await page.getByRole('alert').textContent()).toContain(
      `${homedir()}/no such folder does not exist. Name a git repository with “Repository”`,
    );
    await page.getByLabel('With my uncommitted').check();
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await button(page, 'Start run').click();
    expect(await page.getByRole('alert').textContent()).toContain('“With my uncommitted changes” or “Start from”');
  });

  test('an answer that changed nothing says why', async () => {
    const run = await stage.run('At a limit', building);
    await run.ask(MONEY);
    const page = await run.open();
    expect(await page.locator('button.primary').textContent()).toBe('Raise the limit to $40');
    await button(page, 'I have raised it in the configuration').click();
    await bar(page).getByText('reads the configuration again').waitFor();
    await run.ask(MONEY);
    await region(page, 'Question').getByText('Resuming changed nothing: the configuration has no higher').waitFor();
    await button(page, 'Raise the limit to $40').click();
    await bar(page).getByText('Approved.').waitFor();

    await run.add(...excusable);
    await run.ask({ kind: 'tests' });
    await button(page, 'Excuse the change').waitFor();
    expect(await page.getByRole('link', { name: "The gate's output" }).getAttribute('href')).toContain(`jobs/${GREEN}`);
    await answerField(page).fill('excuse cuopon.test.js');
    await button(page, 'Excuse only these').click();
    await bar(page).getByText('Nothing was excused').waitFor();
    await run.ask({ kind: 'tests' });
    await region(page, 'Question').getByText('Nothing was excused').waitFor();
  });

  test('a member is offered only what they may do', async () => {
    const run = await stage.run('Not mine', [...building, handOff(GREEN)]);
    await stage.store.blobs.put(run.runId, 'diff', diffOf());
    const question = await run.ask(MONEY);
    const controls = (page: Page): Promise<string[]> => page.locator('main :is(button, textarea)').allTextContents();
    stage.caller = { name: 'ana', admin: false, repos: [] };
    const page = await run.open();
    await bar(page).getByText('Only an admin can raise it to $40').waitFor();
    expect(await controls(page)).toEqual(['Cancel run', '', 'Send as a note', 'I have raised it in the configuration']);

    stage.caller.name = 'ben';
    await page.reload();
    await page.getByText('Only ana or an admin can answer').waitFor();
    expect([await controls(page), await page.getByText('Needs you').count()]).toEqual([[], 0]);
    await run.signal('approve', { question });
    await run.ask({ kind: 'paused' });
    await region(page, 'Question').getByText('The run is paused').waitFor();
    await tab(page, 'Changes').click();
    await region(page, 'src/discount.js').getByRole('link', { name: '4' }).click();
    await page.locator('tr[data-target]').waitFor();
    expect(await controls(page)).toEqual([]);

    stage.caller.admin = true;
    await page.reload();
    await button(page, 'Cancel run').waitFor();
    await page.getByLabel('Comment on line 4').waitFor();
  });

  test('a merged pull request takes no more words, and keeps those that were not sent', async () => {
    const run = await following(stage);
    const page = await run.open();
    await answerField(page).fill('Too late.');
    await run.add({ type: 'ended', status: 'merged' });
    await bar(page).getByText('this text was not sent').waitFor();
    await answerField(page).clear();
    await answerField(page).waitFor({ state: 'detached' });
  });

  test('an outage shows whole on every tab and in the list, and a cancel promises no branch that it lacks', async () => {
    const run = await stage.run('An outage', building);
    const claim = await stage.store.transcripts.claim(run.runId, { id: 's1.r1.code', seat: 'code', title: 'Build' });
    const doing = `waiting for a provider: coder is down: ${'a bad afternoon, '.repeat(12)}and the end`;
    await claim.show({ status: 'waiting', step: 1, doing, retryAt: new Date(Date.now() + 3_600_000) });
    const page = await run.open('changes');
    const outage = /Waiting for a provider.*and the end\. Next try at \d/;
    await page.getByRole('main').getByText(outage).waitFor();
    await page.getByRole('navigation', { name: 'Runs' }).getByText(outage).waitFor();

    await tab(page, 'Overview').click();
    await button(page, 'Cancel run').click();
    await page.getByRole('dialog').getByText('Nothing has been built').waitFor();
    await button(page, 'Cancel the run').click();
    await page.getByText('Cancelled. Nothing was built').waitFor();
    await region(page, 'Stages').getByText('stopped').waitFor();
    await page.getByRole('navigation', { name: 'Runs' }).getByText(outage).waitFor({ state: 'detached' });
  });
});
