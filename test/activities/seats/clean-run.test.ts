import fs, { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runOnCleanCheckout } from '../../../activities/seats/clean-run';
import { ToolError } from '../../../activities/tools/types';
import type { Site } from '../../../activities/workspace/types';
import { folder, repoWith, siteOf, workspaceOf } from '../workspace/fixture';

const run = (site: Site, commands: object, command: string) =>
  runOnCleanCheckout({ site, record: { commands }, epoch: 2 } as any, { name: 'proof', commit: site.base, command });
const newSite = (config?: object) => siteOf(repoWith({ 'a.txt': 'a' }).dir, config);

test.each(['setup', 'build'])('a failed %s gives no result, and is not remembered', async (step) => {
  const site = await newSite();
  await expect(run(site, { [step]: 'echo no registry; exit 3' }, 'cat made')).rejects.toThrow(
    new RegExp(`${step} failed[^]*no registry`),
  );
  expect(site.listWorkspaces()).toEqual([]);
  expect(await run(site, { [step]: 'printf ok > made' }, 'cat made')).toMatchObject({ exitCode: 0, output: 'ok' });
});

test("the command has the variables of the seat's shell", async () => {
  const tools = folder();
  writeFileSync(join(tools, 'only-here'), '#!/bin/sh\nprintf "$GREETING"\n');
  chmodSync(join(tools, 'only-here'), 0o755);
  const env = { PATH: `${tools}:/usr/bin:/bin`, GREETING: 'hello' };
  const site = await newSite({ toolsets: [{ type: 'shell', env }, { type: 'background_jobs' }] });
  expect(await run(site, {}, 'only-here')).toMatchObject({ exitCode: 0, output: 'hello' });
});

test('what a killed attempt left in the checkout is gone', async () => {
  const site = await newSite();
  writeFileSync(join((await workspaceOf(site, { name: 'proof' })).dir, 'left'), '');
  expect(await run(site, {}, 'test -e left')).toMatchObject({ exitCode: 1 });
});

test('a command under which memory runs out goes back to its seat, since a retry would do the same', async () => {
  const site = await newSite();
  const { readFileSync } = fs;
  let kills = 0;
  const counting = (path, options) =>
    /(vmstat|memory\.(events|oom_control))$/.test(String(path)) ? `oom_kill ${++kills}` : readFileSync(path, options);
  jest.spyOn(fs, 'readFileSync').mockImplementation(counting);
  const ran = run(site, {}, 'exit 137');
  await expect(ran).rejects.toThrow(ToolError);
  await expect(ran).rejects.toThrow(/out of memory[^]*exit 137/);
});
