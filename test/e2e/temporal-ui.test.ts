import type { Browser } from 'playwright-core';
import { launchBrowser, openPage } from '../support/browser';
import { needs } from '../support/needs';
import { useRig } from '../support/runs';

needs('chromium').describe("Temporal's own web UI", () => {
  const rig = useRig();
  let browser: Browser;
  beforeAll(async () => void (browser = await launchBrowser()));
  afterAll(() => browser?.close());

  test('a plan is read there, and approved by clicking', async () => {
    const run = await rig.start({ approvePlan: false });
    await run.question();
    const { page } = await openPage(browser, (await run.septet.temporalUrl(run.runId))!);

    await page.getByRole('tab', { name: 'User Metadata' }).click();
    const details = page.locator('iframe').last().contentFrame();
    await details.getByText('One file for each part.').waitFor();
    await details.getByText('Part 1 gives 1.').waitFor();
    expect(run.team.of('code')).toEqual([]);

    await page.getByRole('button', { name: 'More Actions' }).click();
    await page.locator('[data-testid=signal-button]:visible').click();
    await page.locator('[data-testid=signal-select-button]:visible').click();
    await page.getByRole('option', { name: /^approve/ }).click();
    await page.locator('[data-testid=confirm-modal-button]:visible').click();

    const { plan, signals } = await run.delivered();
    expect(plan?.approval).toMatchObject({ inAdvance: false });
    expect(signals).toMatchObject([{ signal: 'approve', outcome: 'answered', question: 'q1' }]);
  });
});
