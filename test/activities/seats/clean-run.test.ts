import fs, { chmodSync, existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOnCleanCheckout } from '../../../activities/seats/clean-run';
import { ToolError } from '../../../domain/errors';
import { MachineTrouble } from '../../../lib/sandbox/machine-trouble';
import type { WorkArea } from '../../../lib/workspace/types';
import { folder, repoWith, areaOf, workspaceOf } from '../../lib/workspace/fixture';

function run(area: WorkArea, commands: object, command: string, stored: string[] = []) {
  const record = { setup: { commands }, findings: { all: stored.map((command) => ({ reproduction: { command } })) } };
  return runOnCleanCheckout({ area, record, epoch: 2 } as any, { name: 'proof', commit: area.base, command });
}
const newWorkArea = (config?: object) => areaOf(repoWith({ 'a.txt': 'a' }).dir, config);

test.each(['setup', 'build'])('a failed %s gives no result, and is not remembered', async (step) => {
  const area = await newWorkArea();
  await expect(run(area, { [step]: 'echo no registry; exit 3' }, 'cat made')).rejects.toThrow(
    new RegExp(`${step} failed[^]*no registry`),
  );
  expect(area.listWorkspaces()).toEqual([]);
  expect(await run(area, { [step]: 'printf ok > made' }, 'cat made')).toMatchObject({ exitCode: 0, output: 'ok' });
});

test("the command has the variables of the seat's shell", async () => {
  const tools = folder();
  writeFileSync(join(tools, 'only-here'), '#!/bin/sh\nprintf "$GREETING"\n');
  chmodSync(join(tools, 'only-here'), 0o755);
  const env = { PATH: `${tools}:/usr/bin:/bin`, GREETING: 'hello' };
  const area = await newWorkArea({ toolsets: [{ type: 'shell', env }, { type: 'background_jobs' }] });
  expect(await run(area, {}, 'only-here')).toMatchObject({ exitCode: 0, output: 'hello' });
});

test('what a killed attempt left in the checkout is gone', async () => {
  const area = await newWorkArea();
  writeFileSync(join((await workspaceOf(area, { name: 'proof' })).dir, 'left'), '');
  expect(await run(area, {}, 'test -e left')).toMatchObject({ exitCode: 1 });
});

describe('a disk that is full under a command', () => {
  afterEach(() => jest.restoreAllMocks());

  /** Of a disk of 4 GB, `free` MB are free, and none while a checkout holds the file `big` and `isFilled` agrees. */
  async function onDisk(free: number, { isFilled = (): boolean => true, stored = [] as string[] } = {}) {
    const area = await newWorkArea();
    const big = join(area.dir, 'workspaces/proof/checkout/big');
    jest.spyOn(fs, 'statfsSync').mockImplementation((): any => {
      const blocks = existsSync(big) && isFilled() ? 0 : free;
      return { bsize: 2 ** 20, blocks: 4096, bfree: blocks, bavail: blocks, files: 0 };
    });
    return run(area, {}, 'touch big', stored);
  }

  test('is put down to the command if it had room, and is a failure of one that is stored', async () => {
    await expect(onDisk(2000)).rejects.toThrow(ToolError);
    expect(await onDisk(2000, { stored: ['touch big'] })).toMatchObject({
      exitCode: null,
      output: expect.stringContaining('disk'),
    });
  });

  test('parks the run if there was little room before', async () => {
    await expect(onDisk(100, { stored: ['touch big'] })).rejects.toThrow(MachineTrouble);
  });

  test('is passed over if it happens only once', async () => {
    let looks = 0;
    expect(await onDisk(2000, { isFilled: () => looks++ === 0 })).toMatchObject({ exitCode: 0 });
  });
});

test('a command under which memory runs out goes back to its seat, since a retry would do the same', async () => {
  const area = await newWorkArea();
  const { readFileSync } = fs;
  let kills = 0;
  const counting = (path, options) =>
    /(vmstat|memory\.(events|oom_control))$/.test(String(path)) ? `oom_kill ${++kills}` : readFileSync(path, options);
  jest.spyOn(fs, 'readFileSync').mockImplementation(counting);
  const ran = run(area, {}, 'exit 137');
  await expect(ran).rejects.toThrow(ToolError);
  await expect(ran).rejects.toThrow(/out of memory[^]*exit 137/);
});
