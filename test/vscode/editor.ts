import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import type { Browser, Page } from 'playwright-core';
import { builtFile } from '../../infra/stack/build';
import { openPage } from '../support/browser';
import { writeFiles } from '../support/repo';
import type { TestHome } from '../support/stack';

export interface Editor {
  page: Page;
  /** Runs a command from the palette. */
  command(title: string): Promise<void>;
  stop(): Promise<void>;
}

/** Installs the built .vsix in a fresh code-server, and opens `folder` in it. */
export async function startEditor(browser: Browser, { home, env }: TestHome, folder: string): Promise<Editor> {
  const program = process.env.SEPTET_TEST_EDITOR;
  if (!program) throw new Error('Set SEPTET_TEST_EDITOR to the path of code-server. See CONTRIBUTING.md.');

  const dir = join(dirname(home.dir), 'editor');
  const password = randomUUID();
  const settings = {
    'septet.path': builtFile('client/cli/main.js'),
    'workbench.startupEditor': 'none',
    'workbench.secondarySideBar.defaultVisibility': 'hidden',
    'remote.autoForwardPorts': false,
    'extensions.autoCheckUpdates': false,
    'chat.disableAIFeatures': true,
  };
  writeFiles(dir, {
    'config.yaml': `bind-addr: 127.0.0.1:0\nauth: password\npassword: ${password}\n`,
    'data/Machine/settings.json': JSON.stringify(settings),
    'data/User/settings.json': JSON.stringify(settings),
  });
  const paths = ['--config', `${dir}/config.yaml`, '--user-data-dir', `${dir}/data`, '--extensions-dir', `${dir}/ext`];
  // code-server needs the Node that was installed beside it. An empty gallery keeps it from asking a marketplace.
  const PATH = `${dirname(program)}:${env.PATH}`;
  const options = { env: { ...env, PATH, XDG_DATA_HOME: dir, EXTENSIONS_GALLERY: '{}' } };
  execFileSync(program, [...paths, '--install-extension', resolve(__dirname, '../../vscode/septet.vsix')], options);

  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-workspace-trust'];
  const child = spawn(program, [...paths, ...quiet], { ...options, detached: true });
  async function stop(): Promise<void> {
    process.kill(-child.pid!, 'SIGTERM');
    await once(child, 'exit');
  }

  try {
    const { page } = await openPage(browser, await addressIn(child.stdout));
    await page.locator('input[type=password]').fill(password);
    await page.keyboard.press('Enter');
    await page.waitForURL((url) => url.pathname === '/');
    await page.goto(new URL(`/?folder=${encodeURIComponent(folder)}`, page.url()).href);
    await page.locator('.statusbar').getByText('Septet').waitFor();
    return { page, stop, command: (title) => runCommand(page, title) };
  } catch (error) {
    await stop();
    throw error;
  }
}

async function addressIn(output: NodeJS.ReadableStream): Promise<string> {
  for await (const line of createInterface(output)) {
    const address = /HTTP server listening on (\S+)/.exec(line)?.[1];
    if (address) return address;
  }
  throw new Error('code-server ended before it listened.');
}

async function runCommand(page: Page, title: string): Promise<void> {
  await page.locator('.command-center-center').click();
  await page.locator('.quick-input-box input').fill(`>${title}`);
  await page
    .locator('.quick-input-list a.label-name')
    .filter({ hasText: new RegExp(`^${title}$`) })
    .click();
}
