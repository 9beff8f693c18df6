import { execFileSync, execSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { removeFolder } from '../lib/workspace/files';
import { makeRepo, type Files } from '../test/support/repo';
import { median } from './harness/figures';

const ROUNDS = 7;

const project = (test: string, header: string, devDependencies = {}): Files => ({
  '.gitignore': 'node_modules\n',
  'package.json': JSON.stringify({ scripts: { build: 'node --check sum.js', test }, devDependencies }),
  'sum.js': 'exports.sum = (a, b) => a + b;\n',
  'sum.test.js': `${header}test('adds', () => require('node:assert').equal(require('./sum').sum(2, 3), 5));\n`,
});

const PROJECTS = {
  NodeTest: project('node --test', "const { test } = require('node:test');\n"),
  Jest: project('jest --no-cache', '', { jest: '30.2.0' }),
};

/** What `septet gate --base` costs on a new commit with warm caches, beside the project's own build and test commands. */
export async function measure(): Promise<Record<string, number | null>> {
  const root = mkdtempSync(join(tmpdir(), 'septet-bench-'));
  const env = { ...process.env, SEPTET_HOME: join(root, 'home') };
  const figures: Record<string, number> = {};
  try {
    for (const [name, files] of Object.entries(PROJECTS)) {
      const repo = makeRepo(files, join(root, name));
      const command = [resolve('dist/client/cli/main.js'), 'gate', '--repo', repo.dir, '--base', repo.head()];
      const gate = (): unknown => execFileSync(process.execPath, command, { env, stdio: 'pipe' });
      const own = (): unknown => execSync('npm run build && npm test', { cwd: repo.dir, stdio: 'pipe' });
      execSync('npm install --no-save', { cwd: repo.dir, stdio: 'pipe' });
      gate();
      const rounds = Array.from({ length: ROUNDS }, (_, round) => {
        repo.commit({ 'sum.js': `${files['sum.js']}// ${round}\n` });
        return { own: time(own), gate: time(gate) };
      });
      figures[`gate${name}OwnMs`] = Math.round(median(rounds.map(({ own }) => own)));
      figures[`gate${name}OverheadMs`] = Math.round(median(rounds.map(({ own, gate }) => gate - own)));
      figures[`gate${name}Ratio`] = Number(median(rounds.map(({ own, gate }) => gate / own)).toFixed(2));
    }
    return figures;
  } finally {
    await removeFolder(root);
  }
}

function time(work: () => unknown): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}
