// Whether a provider's prompt cache can serve each request, in a run whose conversations are broken off and resumed.
import { type Dialect, withoutCacheMarks } from '../test/support/providers';
import { type Asked, buildPart, call, handOff, type Script, write } from '../test/support/team';
import type { Figures } from './harness/figures';
import { delivery, onStack, work } from './harness/workload';

const DIALECTS: Dialect[] = ['anthropic', 'deepseek', 'openrouter'];

/** Code runs a job, delegates, makes a wrong call, and gets a red gate before a green one. */
const script: Script = {
  ...work(1),
  code: (asked) =>
    [
      call('run_background_job', { cmd: 'echo started' }),
      call('delegate', { agents: [{ name: 'reader', access: 'read', task: 'Read sum.js.' }] }),
      call('read_file', { path: 'missing.js' }),
      [...buildPart(1), write('part1.js', 'module.exports = 0;\n')],
      handOff(asked),
      buildPart(1),
      handOff(asked),
    ][asked.step],
};

export function measure(): Promise<Figures> {
  return onStack(async (rig) => {
    const runs = await Promise.all(DIALECTS.map((dialect) => rig.start({ script, dialect })));
    await Promise.all(runs.map(delivery));
    const followUps = runs.flatMap(({ team }) => extensions(team.asked));
    return { cachePrefix: followUps.filter(Boolean).length / followUps.length, cacheFollowUps: followUps.length };
  });
}

/** For each request but a conversation's first: whether it only adds messages to the one before. */
export function extensions(requests: Pick<Asked, 'duty' | 'step' | 'body'>[]): boolean[] {
  return requests.flatMap(({ duty, step, body }, index) => {
    if (step === 0) return [];
    const before = requests.slice(0, index).findLast((earlier) => earlier.duty === duty)?.body;
    const start = { ...body, messages: body.messages.slice(0, before?.messages.length) };
    return withoutCacheMarks(start) === withoutCacheMarks(before);
  });
}
