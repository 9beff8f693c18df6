import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { makeRepo, writeFiles } from '../support/repo';
import { createHome } from '../support/stack';

const CHECKOUT = resolve(__dirname, '../..');
const INSTALL_TIMEOUT_MS = 600_000;

const CONSUMER = `
import { compareNotes, outputBudget, readApproval, Septet, UsageError, type RunView } from 'septet';
import * as all from 'septet';

const status = (septet: Septet): Promise<RunView['status']> => septet.status().then((run) => run.status);
// Were the types lost, these would be any, and the compiler would complain of the unmet expectation.
// @ts-expect-error
const wrong = (septet: Septet) => septet.start({ task: 1 });

const septet = new Septet();
septet.start({ task: ' ' }).catch(async (error: unknown) => {
  const runs = await septet.list();
  await septet.close();
  console.log(JSON.stringify({
    names: Object.keys(all).filter((name) => !['default', '__esModule', 'module.exports'].includes(name)).sort(),
    usageError: error instanceof UsageError,
    runs: runs.map((run) => run.status),
    rules: [readApproval('I approve the plan').kind, compareNotes('Add a test', 'Add a test'), outputBudget({ requested: [50], cap: 9 })],
  }));
});
`;

const scratch = mkdtempSync(join(tmpdir(), 'septet-package-'));
const source = join(scratch, 'source');

async function run(cwd: string, [program, ...args]: string[], env = process.env): Promise<string> {
  // npm passes its own settings to the scripts that it runs, this checkout's path among them.
  const own = Object.fromEntries(
    Object.entries(env).filter(([name]) => !/^npm_(package|lifecycle|config_local)/.test(name)),
  );
  try {
    return (
      await promisify(execFile)(program!, args, { cwd, env: own, maxBuffer: Infinity, timeout: INSTALL_TIMEOUT_MS })
    ).stdout;
  } catch (error) {
    throw new Error(`${(error as Error).message}\n${(error as { stdout: string }).stdout}`);
  }
}

// Packing rebuilds dist, which other tests are using, so it happens in a copy.
beforeAll(() => {
  cpSync(CHECKOUT, source, { recursive: true, filter: (path) => !['node_modules', '.git'].includes(basename(path)) });
  makeRepo({}, source);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function expectToWorkWhenInstalledFrom(origin: string): Promise<void> {
  const app = mkdtempSync(join(scratch, 'my app '));
  writeFiles(app, { 'package.json': '{ "private": true }', 'esm.mts': CONSUMER, 'common.cts': CONSUMER });
  await run(app, ['npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', origin]);
  expect(existsSync(join(app, 'node_modules/@types/pg'))).toBe(false);

  const home = createHome();
  try {
    const demo = ['node_modules/.bin/septet', 'demo', '--yes', '--json', '--dir', join(app, 'example')];
    expect(JSON.parse(await run(app, demo, home.env))).toMatchObject({ status: 'delivered' });

    const tsc = [process.execPath, require.resolve('typescript/bin/tsc')];
    await run(app, [...tsc, '--strict', '--module', 'node16', '--target', 'es2022', 'esm.mts', 'common.cts']);
    for (const file of ['esm.mjs', 'common.cjs']) {
      expect(JSON.parse(await run(app, [process.execPath, file], home.env))).toEqual({
        names: ['Septet', 'UsageError', 'compareNotes', 'outputBudget', 'readApproval'],
        usageError: true,
        runs: ['delivered'],
        rules: ['approved', 'same', 9],
      });
    }
  } finally {
    await home.stop();
  }
}

test(
  'installed from a git URL, the demo runs and the library imports with its types',
  () => expectToWorkWhenInstalledFrom(`git+${pathToFileURL(source).href}`),
  INSTALL_TIMEOUT_MS,
);

test(
  'and so they do from npm pack',
  async () => {
    symlinkSync(join(CHECKOUT, 'node_modules'), join(source, 'node_modules'));
    await run(source, ['npm', 'pack']);
    await expectToWorkWhenInstalledFrom(
      join(
        source,
        readdirSync(source).find((name) => name.endsWith('.tgz'))!,
      ),
    );
  },
  INSTALL_TIMEOUT_MS,
);
