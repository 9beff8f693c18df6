import { execFileSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { observeCommit, type GateRequest } from '../../../lib/gate/observe';
import { makeProject, areaOf } from './harness';

/** A command that never ends, with a child in a session of its own, and a way to see whether either runs. */
function hang(): { command: string; isRunning(): boolean; started(): Promise<void> } {
  const sleep = `sleep 300.${randomInt(1e9)}`;
  const isRunning = (): boolean => execFileSync('ps', ['-eo', 'args']).toString().split('\n').includes(sleep);
  const started = async (): Promise<void> => {
    while (!isRunning()) await setTimeout(50);
  };
  return {
    command: `node -e "child_process.spawn('sh', ['-c', 'exec ${sleep}'], { detached: true })"`,
    isRunning,
    started,
  };
}

describe.each(['auto', 'off'])('with sandbox.mode %s', (mode) => {
  async function request(test: string, timeout?: string): Promise<GateRequest> {
    const project = makeProject({});
    const area = await areaOf(project, { sandbox: { mode } });
    return { area, commit: project.base, commands: { test, timeout }, protections: [], epoch: 1 };
  }

  test('a hanging test ends at the timeout, with no process left', async () => {
    const { command, isRunning } = hang();
    const hanging = await request(command, '2s');
    expect((await observeCommit(hanging)).failure).toMatchObject({ step: 'test', timedOut: true });
    expect([isRunning(), hanging.area.listWorkspaces()]).toEqual([false, []]);
  });

  test('an abort leaves no process and no checkout', async () => {
    const { command, isRunning, started } = hang();
    const [hanging, controller] = [await request(command), new AbortController()];
    const observing = observeCommit({ ...hanging, signal: controller.signal });
    await started();
    controller.abort();
    await expect(observing).rejects.toBeDefined();
    expect([isRunning(), hanging.area.listWorkspaces()]).toEqual([false, []]);
  });

  test('a retry ends the attempt before it, which then gives no verdict', async () => {
    const { command, isRunning, started } = hang();
    const hanging = await request(command);
    const first = observeCommit(hanging).catch(() => 'no verdict');
    await started();
    expect((await observeCommit({ ...hanging, commands: { test: 'true' }, epoch: 2 })).failure).toBeUndefined();
    expect([await first, isRunning(), hanging.area.listWorkspaces()]).toEqual(['no verdict', false, []]);
  });
});
