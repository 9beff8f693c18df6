// Run by `npm run test:editor`, not by `npm test`: it needs code-server.
import type { Browser } from 'playwright-core';
import { launchBrowser } from '../support/browser';
import { createHome } from '../support/stack';
import type { Team } from '../support/team';
import { seatTeam } from '../support/workspace';
import { type Editor, startEditor } from './editor';

const TASK = 'Add the [parts](command:workbench.action.quit)';

const home = createHome();
let browser: Browser;
let team: Team;
let editor: Editor;

beforeAll(async () => {
  browser = await launchBrowser();
  const seated = await seatTeam(home);
  team = seated.team;
  editor = await startEditor(browser, home, seated.repo.dir);
});
afterAll(async () => {
  await browser?.close();
  await Promise.all([editor?.stop(), team?.provider.close()]);
  await home.stop();
});

test('a run goes from the command palette to its diff', async () => {
  const { page, command } = editor;
  const panel = page.frameLocator('iframe.webview').frameLocator('#active-frame').frameLocator('iframe');
  const notifications = page.locator('.notifications-toasts');

  await command('Septet: Open the Workspace');
  await panel.getByRole('textbox', { name: 'Task' }).fill('A draft that must outlive the run.');

  await command('Septet: Start a Run');
  await page.getByText('What should the team build?').waitFor();
  await page.keyboard.insertText(TASK);
  await page.keyboard.press('Enter');

  await notifications.getByText('asks: Approve the plan?').waitFor();
  expect(await notifications.locator('.notification-list-item-message a').count()).toBe(0);
  await page.locator('.statusbar').getByText('1 waiting for you').waitFor();
  await notifications.getByRole('button', { name: 'Read and Answer' }).click();
  await panel.getByText('One file for each part.').waitFor();
  await panel.getByRole('button', { name: 'Approve the plan', exact: true }).click();

  await notifications.getByRole('button', { name: 'Show Diff' }).click();
  await page.locator('.view-line').getByText('+module.exports = 1;').waitFor();

  await page.locator('.statusbar').getByText('Septet').click();
  await panel.getByRole('link', { name: 'New run' }).click();
  expect(await panel.getByRole('textbox', { name: 'Task' }).inputValue()).toBe('A draft that must outlive the run.');
});
