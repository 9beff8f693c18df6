import type { Locator, Page } from 'playwright-core';
import { BROWSER } from '../../support/browser';
import { needs } from '../../support/needs';
import { building, failure, GREEN, handOff, planned } from './journals';
import { diffOf, lines, showcase } from './showcase';
import { answerField, button, region, Stage, type StagedRun, tab } from './stage';

const link = (within: Page | Locator, name: string): Locator => within.getByRole('link', { name, exact: true });
const chosenLine = (page: Page): Promise<string | null> => page.locator('tr[data-target]').textContent();
const scrolled = (page: Page): Promise<number> => page.locator('#content').evaluate((box) => box.scrollTop);

needs(BROWSER).describe('a reviewer', () => {
  const stage = new Stage();
  let run: StagedRun;
  beforeAll(async () => {
    run = await showcase(stage);
  });

  test('finds the decision in the overview, and each cause one link away', async () => {
    const page = await run.open();
    const glance = region(page, 'At a glance');
    await glance.getByText('7 files').waitFor();
    const text = (await glance.innerText()).replace(/\s+/g, ' ');
    for (const fact of [
      '7 files +13 −3',
      '1 excused 12 passed, 1 flaky',
      '2 of 3 met 1 failed before, and passes now 1 only passes',
      '1 open 1 fixed',
      '$3.20',
      'No test covers a full discount.',
      'takes a coupon Codes replace coupons (excused by bo@desk)',
      'Where do codes live? The plan took: In the database (2 of 3 votes)',
    ]) {
      expect(text).toContain(fact);
    }
    await region(page, 'Spend').getByText('standby-coder').waitFor();
    await region(page, 'Answers and notes').getByText('Excuse this test?').click();
    await region(page, 'Answers and notes').getByText('takes a coupon is gone').waitFor();

    await link(glance, 'src/discount.js:5').click();
    expect(await chosenLine(page)).toContain('Math.max');
    await link(page.locator('tr[data-target] + tr'), 'The total is not rounded').click();
    await page.locator('li[data-target]').getByText('By a cent.').waitFor();

    await tab(page, 'Evidence').click();
    await page.getByText('node cli.js --help').click();
    await page.getByText('Takes a code.').waitFor();
    await page.getByText('1 flaky test, which failed and then passed:clock.test.js > ticks').waitFor();
    await page.getByText('missing', { exact: true }).waitFor();
    await link(page, 'src/discount.js:3–6').click();
    expect(await chosenLine(page)).toContain('function applyCode');
    await page.goBack();
    await link(page, 'test/discount.test.js > refuses an unknown code').click();
    expect(await chosenLine(page)).toContain("test('refuses an unknown code'");
    await page.goBack();

    await link(page.getByRole('listitem').filter({ hasText: 'expected 8.999 to equal 9' }), 'Output').click();
    const output = region(page, 'The gate on 2222222');
    await output.getByText('AssertionError').waitFor();
    expect(await output.locator('h3, summary').allTextContents()).toEqual([
      'Gate, on 2222222 (red)',
      '$npm test3,001 linesexit 1',
    ]);
    await page.getByRole('link', { name: /^Commands/ }).click();
    await page.getByText('Code, on its working files').waitFor();
    await page.keyboard.press('/');
    await page.keyboard.type('TO EQUAL 9');
    await page.getByText('1 of 2 entries').waitFor();
    expect(await page.locator('pre:has(mark)').allTextContents()).toEqual([
      'AssertionError: expected 8.999 to equal 9',
    ]);
  });

  test('reads colours and labels, and sends comments on lines as one follow-up', async () => {
    const page = await run.open('changes');
    const labels = (path: string): Promise<string[]> => region(page, path).locator('header .badge').allTextContents();
    const discount = region(page, 'src/discount.js');
    await discount.waitFor();
    expect(await discount.locator('.hljs-comment').allTextContents()).toEqual(['/* Codes are kept', '   in a set. */']);
    expect(await Promise.all(['logo 한.png', 'link', 'notes.txt', 'what #1?.md'].map(labels))).toEqual([
      ['new', 'binary'],
      ['new', 'symbolic link'],
      ['line endings: LF → CRLF'],
      ['renamed from old name.md'],
    ]);
    await page.getByRole('link', { name: 'what #1?.md' }).click();
    await region(page, 'what #1?.md').and(page.locator('[data-target]')).waitFor();

    await link(discount, '4').click();
    await page.getByLabel('Comment on line 4').waitFor();
    await page.keyboard.press('c');
    await page.keyboard.insertText('Quote the code.');
    await link(region(page, 'src/cart.js').locator('.del'), '1').click();
    await page.getByLabel('Comment on removed line 1').fill('Who used this?');
    await answerField(page).fill('Two things.');
    await button(page, 'Continue').click();
    await page.getByText('2 comments').waitFor({ state: 'detached' });
    const text = expect.stringMatching(
      /^Two things.\n\nsrc\/cart.js, removed line 1\n> const coupon = true;\n\nWho used this\?\n\nsrc\/discount.js:4\n> if .*\n\nQuote the code.$/,
    );
    expect(stage.continued).toEqual([{ text }]);
  });

  test('gets a page of 500 files at a time, keeps the place, and sends comments as a note', async () => {
    const many = Array.from({ length: 492 }, (_, n) => [
      `lib/part${100 + n}.py`,
      lines(60, (line) => `x${n} = ${line}`),
    ]);
    const large = await stage.run('A large change', [...building, handOff(GREEN), { type: 'phase', phase: 'review' }]);
    await stage.store.blobs.put(
      large.runId,
      'diff',
      diffOf({ ...Object.fromEntries(many), 'data.json': lines(20_000, String) }),
    );
    const page = await large.open('changes/data.json?line=15000');
    expect(await chosenLine(page)).toBe('15000+15000');
    const header = (await region(page, 'data.json').locator('header').boundingBox())!;
    expect(Math.round(header.y)).toBe(Math.round((await page.locator('#content').boundingBox())!.y));
    const files = page.getByRole('navigation', { name: 'Files' }).locator('a');
    expect(await files.count()).toBe(500);
    expect(await page.locator('.diff tr').count()).toBeLessThan(810);
    await page.getByLabel('Comment on line 15000').fill('Why this many?');

    await page.getByLabel('Filter the files').fill('PART58');
    await region(page, 'lib/part580.py').waitFor();
    expect(await files.count()).toBe(10);
    await files.nth(3).click();
    await page.keyboard.press(']');
    await region(page, 'lib/part584.py').and(page.locator('[data-target]')).waitFor();
    await page.locator('#content').evaluate((box) => box.scrollBy(0, 333));
    const place = await scrolled(page);
    await tab(page, 'Plan').click();
    await region(page, 'Plan').waitFor();
    await page.goBack();
    await files.first().waitFor();
    expect([await scrolled(page), await files.count()]).toEqual([place, 10]);

    await button(page, 'Send 1 comment as a note').click();
    await button(page, 'Send 1 comment as a note').waitFor({ state: 'detached' });
    expect(await large.signals()).toMatchObject([
      { outcome: 'noted', text: expect.stringContaining('data.json:15000\n> 15000\n\nWhy') },
    ]);
  });

  test('is told of what needs them, in a narrow window too, and of why a run failed', async () => {
    const failed = await stage.run('A failure', [...building, failure]);
    const asking = await stage.run('A question', planned);
    const page = await failed.open();
    await page.getByRole('alert').getByText('The disk is full.').waitFor();
    await page.getByText('The unfinished work is on septet/half').waitFor();

    // A headless browser has no desktop, and always has the focus.
    await page.evaluate(`document.hasFocus = () => false;
      Notification = class {
        static requestPermission = async () => 'granted';
        constructor(title, { body }) { (window.raised ??= []).push([title, body]); }
      }`);
    await page
      .getByLabel('Notify me')
      .evaluate((box: { disabled: boolean; click(): void }) => ((box.disabled = false), box.click()));
    await page.setViewportSize({ width: 390, height: 800 });
    await asking.ask({ kind: 'plan', revision: 1 });
    await page.getByRole('link', { name: '1 needs you' }).waitFor();
    await page.waitForFunction('window.raised');
    expect(await page.evaluate('raised')).toEqual([['Needs you', 'A question']]);
    await page.keyboard.press('w');
    await region(page, 'Question').waitFor();
  });
});
