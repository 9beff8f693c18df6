// One step of an agent, from one model request to the next: Septet's Code seat, pi, and a bare SDK loop, taking turns.
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Rig } from '../test/support/runs';
import { EchoModel } from './harness/echo-model';
import type { Figures } from './harness/figures';
import { installPi, type StartAgent } from './harness/peer';
import { onStack } from './harness/workload';

// Each agent has a session of its own, as Septet's worker has, since Linux shares a busy machine out by session.
const startBareLoop: StartAgent = (baseUrl, cwd) =>
  spawn(process.execPath, [join(__dirname, 'harness/bare-loop.js'), baseUrl], {
    cwd,
    env: { PATH: process.env.PATH },
    stdio: ['ignore', 'ignore', 'inherit'],
    detached: true,
  });

export async function measure({ early = 200, late = 2000, peer = installPi } = {}): Promise<Figures> {
  const startPi = await peer().catch((error: Error) => error);
  return onStack((rig) => takeTurns(rig, startPi, { early, late }));
}

async function takeTurns(
  rig: Rig,
  startPi: StartAgent | Error,
  { early, late }: Record<string, number>,
): Promise<Figures> {
  const [turn, around] = [early / 10, early / 4];
  const septet = new EchoModel({ tool: 'shell', argument: 'cmd' });
  const bare = new EchoModel({ tool: 'bash', argument: 'command' });
  const pi = new EchoModel({ tool: 'bash', argument: 'command' });
  const children: ChildProcess[] = [];
  const start = async (agent: StartAgent, model: EchoModel): Promise<void> => {
    children.push(agent(await model.listen(), mkdtempSync(join(dirname(rig.stack.home.dir), 'agent-'))));
    await model.asked();
  };
  try {
    await Promise.all([startCode(rig, septet, late * 2), start(startBareLoop, bare)]);
    const noPi = startPi instanceof Error ? startPi : await start(startPi, pi).catch((error: Error) => error);
    for (let step = 0; step < late + around; step += turn) {
      for (const side of step < early && !noPi ? [septet, pi, bare] : [septet, bare]) await side.advance(turn);
    }

    const addedAt = (step: number): number =>
      septet.medianMs(step - around, step + around) - bare.medianMs(step - around, step + around);
    const stepMs = septet.medianMs(0, early);
    return {
      stepVsPi: noPi ?? stepMs / pi.medianMs(0, early),
      stepGrowth: addedAt(early) > 0 ? addedAt(late) / addedAt(early) : new Error('The bare loop was the slower one.'),
      stepMs,
      piStepMs: noPi ?? pi.medianMs(0, early),
      bareStepMs: bare.medianMs(0, early),
      addedEarlyMs: addedAt(early),
      addedLateMs: addedAt(late),
    };
  } finally {
    for (const child of children) child.kill('SIGKILL');
    for (const model of [septet, bare, pi]) model.close();
  }
}

/** A whole run, up to Code's first request. The context is large enough that the conversation is never summarised. */
async function startCode(rig: Rig, model: EchoModel, steps: number): Promise<void> {
  const baseUrl = await model.listen();
  await rig.start({
    config: ({ config: { providers, models } }) => ({
      providers: { ...providers, instant: { baseUrl } },
      models: { ...models, code: { ...models.code, provider: 'instant', contextTokens: 10_000_000 } },
      limits: { steps, usd: 10_000 },
    }),
  });
  await model.asked();
}
