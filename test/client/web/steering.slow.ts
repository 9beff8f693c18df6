import { BROWSER, launchBrowser, openPage } from '../../support/browser';
import { startLine } from '../../support/follow-ups';
import { needs } from '../../support/needs';
import { latch, useRig } from '../../support/runs';
import { buildPart } from '../../support/team';
import { startWorkspace } from '../../support/workspace';

needs(BROWSER).describe('the browser workspace', () => {
  const rig = useRig();

  test('shows edits as they are made, pauses a run, catches it up and continues it', async () => {
    const [first, second] = [latch(), latch()];
    const line = await startLine(rig, [
      () => first.opened.then(() => buildPart(1)),
      () => second.opened.then(() => buildPart(2)),
    ]);
    const workspace = await startWorkspace(rig.now.stack, { env: line.env });
    const browser = await launchBrowser();
    try {
      const { page, trouble } = await openPage(browser, `${workspace.url}#/runs/${line.runId}/changes`);
      const click = (name: string) => page.getByRole('button', { name, exact: true }).click();
      await page.getByText('No changes yet.').waitFor();
      first.open();
      await page.getByText('+module.exports = 1;').waitFor();

      await click('Pause');
      await page.getByText('The run is paused').waitFor();
      second.open();
      await page.getByText('+module.exports = 2;').waitFor();
      line.repo.commit({ 'later.txt': 'Later.\n' });
      await click('Read the question');
      expect(line.team.of('code')).toHaveLength(2);
      await click('Resume');

      await page.getByText('main has 1 commit that this branch lacks').waitFor();
      await click('Catch up');
      const parent = page.getByRole('link', { name: 'continues an earlier run' });
      expect(await parent.getAttribute('href')).toContain(line.runId);
      await page.getByText('Delivered on').waitFor();
      expect(line.repo.git('show', `septet/${line.runId}:later.txt`)).toBe('Later.');

      await page.getByLabel('Your answer or note').fill('Also part 3.');
      await click('Continue');
      await page.getByRole('region', { name: 'Question' }).getByText('One file for each part.').waitFor();
      expect([line.team.of('plan').at(-1)!.brief, trouble]).toEqual([expect.stringContaining('Also part 3.'), []]);
    } finally {
      await browser.close();
    }
  });
});
