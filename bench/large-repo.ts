import { execSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config } from '../domain/config';
import { inspectSource } from '../infra/git';
import { Home } from '../infra/home';
import { observeCommit } from '../lib/gate/observe';
import { searchTool } from '../lib/tools/search';
import { openWorkArea, removeWorkArea } from '../lib/workspace/work-area';
import { makeRepo, writeFiles, type Files, type TestRepo } from '../test/support/repo';
import { median } from './harness/figures';

const ROUNDS = 3;
const STEPS = ['Prepare', 'Checkout', 'Search', 'Snapshot', 'GateOverhead'] as const;
const commands = { test: 'node --test test/one.test.js' };

type Timings = Record<(typeof STEPS)[number], number>;

/** Milliseconds for each step at both sizes, and its growth: 1 when the cost grows as fast as the repository. */
export async function measure(small = 5_000, large = 50_000): Promise<Record<string, number | null>> {
  const root = mkdtempSync(join(tmpdir(), 'septet-bench-'));
  try {
    const sides = [small, large].map((size) => ({
      size,
      repo: generate(size, join(root, `repo-${size}`)),
      rounds: [] as Timings[],
    }));
    for (let round = 0; round < ROUNDS; round++) {
      for (const { repo, rounds } of sides) rounds.push(await timeSteps(repo, new Home(join(root, 'home'))));
    }
    const figures: Record<string, number> = {};
    for (const step of STEPS) {
      const medians = sides.map(({ rounds }) => median(rounds.map((timings) => timings[step])));
      sides.forEach(({ size }, n) => (figures[`repo${step}Ms${size}`] = Math.round(medians[n]!)));
      figures[`repo${step}Growth`] = Number((medians[1]! / medians[0]! / (large / small)).toFixed(2));
    }
    return figures;
  } finally {
    await removeWorkArea(root);
  }
}

function generate(size: number, dir: string): TestRepo {
  const files: Files = {
    'package.json': '{}',
    'test/one.test.js': "require('node:test')('passes', () => {});\n",
  };
  for (let n = 0; n < size; n++) {
    files[`src/part-${Math.floor(n / 50)}/file-${n}.js`] = `exports.value${n} = () => ${n};\n`.repeat(40);
  }
  const repo = makeRepo(files, dir);
  repo.git('repack', '-adq');
  return repo;
}

async function timeSteps(repo: TestRepo, home: Home): Promise<Timings> {
  const dir = home.runDir('bench');
  const config = Config.parse({});
  try {
    const [Prepare, area] = await timed(async () =>
      openWorkArea({ ...(await inspectSource(repo.dir)), dir, config, env: process.env, home, endsWithCaller: true }),
    );
    const [Checkout, workspace] = await timed(() =>
      area.openWorkspace({ name: 'scratch', commit: area.base, commands, epoch: 1 }),
    );
    const search = searchTool({ dir: workspace.dir, mode: config.sandbox.mode });
    const [Search, found] = await timed(() =>
      search.run({ pattern: 'value7 ' }, { id: 'search', signal: new AbortController().signal }),
    );
    if (!found.text.includes('file-7.js')) throw new Error(`The search missed: ${found.text}`);

    writeFiles(workspace.dir, { 'src/new.js': 'exports.added = true;\n' });
    const [Snapshot, commit] = await timed(() => workspace.snapshot('Add a file'));
    const baseline = await observeCommit({ area, commit: area.base, commands, protections: [], epoch: 1 });
    const protections = [{ commit: area.base, tests: baseline.tests }];
    const [gate, { tests }] = await timed(() => observeCommit({ area, commit, commands, protections, epoch: 1 }));
    if (tests[0]?.status !== 'passed') throw new Error('The gate did not run the test.');
    const [bare] = await timed(async () => execSync(commands.test, { cwd: repo.dir }));
    return { Prepare, Checkout, Search, Snapshot, GateOverhead: gate - bare };
  } finally {
    await removeWorkArea(dir);
  }
}

async function timed<T>(work: () => Promise<T>): Promise<[number, T]> {
  const start = performance.now();
  const result = await work();
  return [performance.now() - start, result];
}
