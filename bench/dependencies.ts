// What a large install costs: in a warm run, in the first one, and on the disk.
import { exec } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Config } from '../domain/config';
import { Home } from '../infra/home';
import { removeLargeFolder } from '../lib/workspace/files';
import { openWorkArea } from '../lib/workspace/work-area';
import { makeRepo, type Files } from '../test/support/repo';
import { type Figures, median, timed } from './harness/figures';
import { onStack, startAgain, timeOf, withDependency, work } from './harness/workload';

const ROUNDS = 3;
const INSTALL = 'npm install --no-save --no-audit';

const shell = async (command: string, cwd: string): Promise<string> => (await promisify(exec)(command, { cwd })).stdout;
const kilobytes = async (dir: string): Promise<number> => Number.parseInt(await shell('du -sk .', dir));

export async function measure(): Promise<Figures> {
  const root = mkdtempSync(join(tmpdir(), 'septet-bench-'));
  const [few, many] = [withDependency(5000), withDependency(50_000)];
  /** What one side has written must not be flushed on the next one's time. */
  const settled = async <T>(work: () => Promise<T>): Promise<T> => shell('sync', root).then(work);
  try {
    const times = await onStack(async (rig) => {
      const first = (files?: Files) => settled(() => timeOf(() => rig.start({ script: work(1), files })));
      const [, small] = await first(few);
      const rounds = [];
      for (let round = 0; round < ROUNDS; round++) {
        const plain = makeRepo(many, join(root, `plain-${round}`));
        const [installMs] = await settled(() => timed(() => shell(`${INSTALL} --cache ../npm-${round}`, plain.dir)));
        const [[noneMs], [firstMs, large]] = [await first(), await first(many)];
        const warm = async (run: typeof large) => (await settled(() => timeOf(() => startAgain(rig, run))))[0];
        rounds.push({ installMs, noneMs, firstMs, fewMs: await warm(small), manyMs: await warm(large) });
      }
      return rounds;
    });
    const of = (figure: (round: (typeof times)[number]) => number): number => median(times.map(figure));
    return {
      warmRunGrowth: of(({ manyMs, fewMs }) => manyMs / fewMs),
      firstRunOverhead: of(({ firstMs, installMs, noneMs }) => firstMs / (installMs + noneMs)),
      diskOverInstall: (await withThreeWorkspaces(root, many)) / (await kilobytes(join(root, 'plain-0/node_modules'))),
      ...Object.fromEntries(Object.keys(times[0]!).map((name) => [name, of((round) => round[name as 'fewMs'])])),
    };
  } finally {
    await removeLargeFolder(root);
  }
}

/** The size of a whole home in which three seats have run the tests, and keep their sandboxes. */
async function withThreeWorkspaces(root: string, files: Files): Promise<number> {
  const [repo, home] = [makeRepo(files, join(root, 'repo')), new Home(join(root, 'home'))];
  const setting = { config: Config.parse({}), env: process.env, home };
  const area = await openWorkArea({ ...setting, dir: home.runDir('bench'), source: repo.dir, commit: repo.head() });
  try {
    for (const name of ['one', 'two', 'three']) {
      const commands = { setup: 'npm install --no-save' };
      const sandbox = await (await area.openWorkspace({ name, commit: area.base, commands, epoch: 1 })).sandbox();
      const { exitCode, output } = await sandbox.run({
        command: 'cat node_modules/big/0/* && npm test',
        timeoutMs: 60_000,
      });
      if (exitCode !== 0) throw new Error(output);
    }
    return await kilobytes(home.dir);
  } finally {
    await area.stopCommands();
  }
}
