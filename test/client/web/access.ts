import axe from 'axe-core';
import type { Page } from 'playwright-core';
import { BROWSER } from '../../support/browser';
import { needs } from '../../support/needs';
import { building, excusable, failure, GREEN, handOff, planned, RED } from './journals';
import { following, showcase } from './showcase';
import { Stage } from './stage';

export type Look = [theme: 'light' | 'dark', width: number];

/** Each view must pass axe and fit its window. With `SEPTET_TEST_SCREENSHOTS`, its picture is saved in that folder. */
export function testAccess(looks: Look[]): void {
  needs(BROWSER).describe('every view passes axe', () => {
    const stage = new Stage();
    /** By name: the view's address, and a text that shows once it has loaded. */
    let views: Record<string, [string, string]>;

    beforeAll(async () => {
      const done = `runs/${(await showcase(stage)).runId}`;
      const asking = await stage.run('Show prices with tax', planned);
      await asking.ask({ kind: 'plan', revision: 1 });
      const failed = await stage.run('Drop the old checkout', [...building, handOff(GREEN), failure]);
      const waiting = await stage.run('Round prices', [...building, ...excusable]);
      await waiting.ask({ kind: 'tests' });
      views = {
        question: [`runs/${asking.runId}/overview`, 'Approve the plan?'],
        excuse: [`runs/${waiting.runId}/overview`, 'Excuse this test?'],
        failed: [`runs/${failed.runId}/overview`, 'The disk is full.'],
        following: [`runs/${(await following(stage)).runId}/overview`, 'Answer 2 comments'],
        overview: [`${done}/overview`, '7 files'],
        plan: [`${done}/plan`, 'Where do codes live?'],
        changes: [`${done}/changes/src/discount.js?line=4`, 'Math'],
        review: [`${done}/review`, 'By a cent.'],
        evidence: [`${done}/evidence`, 'Excused tests'],
        logs: [`${done}/logs/jobs/${RED}`, 'AssertionError'],
        report: [`${done}/report`, 'Left open'],
        'new-run': ['new', 'What should the team build?'],
        'new-review': ['review', 'What should the team review?'],
      };
    });

    test.each(looks)('%s, %i pixels wide', async (colorScheme, width) => {
      const page = await stage.open('new');
      await Promise.all([page.emulateMedia({ colorScheme }), page.setViewportSize({ width, height: 860 })]);
      await page.evaluate(axe.source);
      const faults: string[] = [];
      for (const [name, [place, text]] of Object.entries(views)) {
        await page.evaluate(`location.hash = ${JSON.stringify(`#/${place}`)}`);
        await page.locator('#content').getByText(text).first().waitFor();
        faults.push(...(await faultsOf(page)).map((fault) => `${name}: ${fault}`));
        const folder = process.env.SEPTET_TEST_SCREENSHOTS;
        if (folder) await page.screenshot({ path: `${folder}/${colorScheme}-${width}-${name}.png` });
      }
      expect(faults).toEqual([]);
    });
  });
}

async function faultsOf(page: Page): Promise<string[]> {
  const { violations } = await page.evaluate<axe.AxeResults>(`axe.run({ resultTypes: ['violations'] })`);
  const spills = await page
    .locator('html, main, #content')
    .evaluateAll((boxes) => boxes.some((box) => box.scrollWidth > box.clientWidth));
  return [
    ...violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id} at ${html}: ${failureSummary}`)),
    ...(spills ? ['wider than its window'] : []),
  ];
}
