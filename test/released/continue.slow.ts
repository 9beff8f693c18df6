// Runs that a released version ended are continued by this one.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { connectTemporal } from '../../infra/temporal';
import { endless, GATE } from '../support/midway';
import { makeRepo } from '../support/repo';
import { waiting } from '../support/runs';
import { createHome } from '../support/stack';
import { buildPart, call, handOff, planOf, PROJECT, startTeam } from '../support/team';
import { until } from '../support/until';
import { buildRelease } from './build';

test('delivered, cancelled and failed runs of 0.1.0 go on after gc, and catch up', async () => {
  const stack = createHome();
  const dir = dirname(stack.home.dir);
  const closers: (() => Promise<unknown>)[] = [];
  try {
    const release = createRequire(join(buildRelease('2562f99', join(dir, 'release')), 'index.js'));
    const temporal = await connectTemporal(await release('./infra/stack').ensureServers(stack));
    closers.push(() => temporal.connection.close());
    let upgraded = false;
    /** A run with two stages stops in the second, with that part written. */
    async function start(name: string, stages: number) {
      const team = await startTeam({
        plan: () => planOf(upgraded ? 1 : stages),
        validate: () =>
          upgraded ? call('submit_evidence', { criteria: [{ id: 'AC-1', tests: ['part 3'] }] }) : undefined,
        code(asked) {
          if (upgraded) return [...buildPart(3), handOff(asked)];
          return asked.stage === 2 && asked.step > 0 ? endless() : undefined;
        },
      });
      const config = join(dir, `${name}.yaml`);
      writeFileSync(config, JSON.stringify({ ...team.config, gate: GATE }));
      const env = Object.assign(stack.env, team.env);
      const before: Septet = new (release('./client').Septet)({ config, env });
      const after = new Septet({ env });
      closers.push(team.provider.close, before.close.bind(before), after.close.bind(after));
      const repo = makeRepo({ 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] }, join(dir, name));
      const { runId } = await before.start({ task: 'Add the first parts.', repo: repo.dir, approvePlan: true });
      return { runId, team, repo, before, after };
    }
    const [delivered, cancelled, failed] = [await start('d', 1), await start('c', 2), await start('f', 2)];
    await waiting(delivered.before, delivered.runId).delivered();
    await until(() => [cancelled, failed].every(({ team }) => team.of('code').length === 4));
    await cancelled.before.cancel(cancelled.runId);
    await temporal.workflow.getHandle(failed.runId).terminate();
    expect((await failed.before.cancel(failed.runId)).status).toBe('failed');
    await stack.septet(['down']);
    upgraded = true;
    expect((await stack.septet(['gc'])).code).toBe(0);

    for (const [run, parts] of [
      [delivered, [1, 3]],
      [cancelled, [1, 2, 3]],
      [failed, [1, 3]],
    ] as const) {
      const { after, repo, team } = run;
      repo.commit({ 'later.txt': 'Later.\n' });
      const { runId } = await after.continue(run.runId, { text: 'Also part 3.', approvePlan: true });
      const { branch, behind, warnings } = await waiting(after, runId).delivered();
      expect([branch, behind]).toEqual([`septet/${run.runId}`, { branch: 'main', commits: 1, conflicts: [] }]);
      expect(team.of('plan').at(-1)!.brief).toContain('Add the first parts.');
      expect(warnings.some((warning) => warning.includes('after its last hand-off'))).toBe(run === failed);

      const merge = await after.continue(runId, { catchUp: true });
      expect(await waiting(after, merge.runId).delivered()).toMatchObject({ branch, usd: 0 });
      const files = parts.flatMap((part) => [`part${part}.js`, `part${part}.test.js`]);
      expect(repo.git('diff', '--name-only', 'main', branch!)).toBe(files.join('\n'));
    }
  } finally {
    await Promise.allSettled(closers.map((close) => close()));
    await stack.stop();
  }
}, 900_000);
