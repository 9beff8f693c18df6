import fs, { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOnCleanCheckout } from '../../../activities/seats/clean-run';
import { ToolError } from '../../../domain/errors';
import type { WorkArea } from '../../../lib/workspace/types';
import { folder, repoWith, areaOf, workspaceOf } from '../../lib/workspace/fixture';

const run = (area: WorkArea, commands: object, command: string) =>
  runOnCleanCheckout({ area, record: { setup: { commands } }, epoch: 2 } as any, {
    name: 'proof',
    commit: area.base,
    command,
  });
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
