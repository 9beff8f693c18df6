import { BROWSER, launchBrowser, openPage } from '../../support/browser';
import { needs } from '../../support/needs';
import { useRig } from '../../support/runs';
import { call, handOff, write } from '../../support/team';
import { seatTeam, startWorkspace } from '../../support/workspace';

const rig = useRig();

needs(BROWSER).test('a review is started in the browser, read there, and its findings are sent to Code', async () => {
  const bug = {
    title: 'Loses <b>the sign</b>',
    severity: 'major',
    file: 'sum.js',
    line: 1,
    detail: '-1 + 0 gives 1.',
  };
  const command = `node -e "process.exit(require('./sum').sum(-1, 0) + 1)"`;
  const { team, repo } = await seatTeam(rig.now.stack, {
    break: ({ brief }) =>
      brief.includes('Fixes to check') ? undefined : call('submit_findings', { findings: [{ ...bug, command }] }),
    code: (asked) => (asked.step === 0 ? write('sum.js', 'exports.sum = (a, b) => b + a;\n') : handOff(asked)),
  });
  repo.git('checkout', '--quiet', '-b', 'topic');
  repo.write({ 'sum.js': 'exports.sum = (a, b) => Math.abs(a) + b;\n' });
  const workspace = await startWorkspace(rig.now.stack, { cwd: repo.dir });
  const browser = await launchBrowser();
  try {
    const { page, trouble } = await openPage(browser, `${workspace.url}#/new`);
    await page.getByRole('link', { name: 'review a branch' }).click();
    await page.getByRole('button', { name: 'Start review' }).click();
    await page.getByText('topic changes no file of main').waitFor();
    await page.getByLabel('With my uncommitted changes').check();
    await page.getByRole('button', { name: 'Start review' }).click();
    await page.getByText('The gate is green. 1 confirmed finding: 1 major.').waitFor();
    await page.getByText('Loses <b>the sign</b>').waitFor();
    await page.getByRole('button', { name: 'Fix the findings' }).click();
    await page.getByText('Delivered on').waitFor();
    expect(trouble).toEqual([]);
  } finally {
    await Promise.all([browser.close(), team.provider.close()]);
  }
});
