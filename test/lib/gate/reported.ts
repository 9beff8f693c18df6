// Runs test commands under the gate's reporters alone: in one folder with one install, and no checkout or sandbox.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runTests, type TestRun } from '../../../lib/gate/run-tests';
import type { CommandResult } from '../../../lib/sandbox/types';
import { removeFolder } from '../../../lib/workspace/files';
import { writeFiles, type Files } from '../../support/repo';

/** Gives a run, with each result as `status id` in alphabetical order. */
export type Reported = (command: string) => Promise<TestRun & { results: string[] }>;

export function reportedIn(files: Files, setup = 'true'): Reported {
  let root: string;
  const run = (command: string): CommandResult => {
    // Jest's own variables would tell a runner that it is a worker.
    const env = { ...process.env, CI: 'true', JEST_WORKER_ID: undefined, NODE_ENV: undefined };
    const { status, stdout } = spawnSync('bash', ['-c', `exec 2>&1; ${command}`], { cwd: join(root, 'project'), env });
    return { ending: 'exited', exitCode: status, output: stdout.toString(), durationMs: 0 };
  };
  beforeAll(() => {
    root = realpathSync(mkdtempSync(join(tmpdir(), 'septet-reported-')));
    for (const folder of ['project', '임시 scratch']) mkdirSync(join(root, folder));
    writeFiles(join(root, 'project'), files);
    const { exitCode, output } = run(setup);
    if (exitCode !== 0) throw new Error(output);
  });
  afterAll(() => removeFolder(root));
  return async (command) => {
    const testRun = await runTests({
      area: { redact: (text) => text },
      checkout: { dir: join(root, 'project'), scratchDir: join(root, '임시 scratch'), files: Object.keys(files) },
      command,
      run: (script) => Promise.resolve(run(script)),
    });
    expect(testRun.reportFault).toBeUndefined();
    return { ...testRun, results: testRun.tests.map(({ status, id }) => `${status} ${id}`).sort() };
  };
}
