// A home that a released version made, with its own worker and servers, is opened by this version.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { ensureServers, type Servers } from '../../infra/stack';
import { connectTemporal } from '../../infra/temporal';
import { endless, GATE } from '../support/midway';
import { sendSignal } from '../support/process-table';
import { makeRepo } from '../support/repo';
import { waiting } from '../support/runs';
import { createHome } from '../support/stack';
import { buildPart, call, handOff, PROJECT, type Script, startTeam, write } from '../support/team';
import { until } from '../support/until';
import { buildRelease, hasCommit } from './build';

const RELEASE = '2562f99';
const FILES = { 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] };
// CI counts a skipped test as failed.
const withHistory = hasCommit(RELEASE) ? test : test.skip;

withHistory(
  'runs that were delivered, waiting, parked, in mid-turn and continued as new all come through an upgrade',
  async () => {
    const stack = createHome();
    const dir = dirname(stack.home.dir);
    const closers: (() => Promise<unknown>)[] = [];
    try {
      const release = createRequire(join(buildRelease(RELEASE, join(dir, 'release')), 'index.js'));
      const old: { Septet: typeof Septet } = release('./client');
      const servers: Servers = await release('./infra/stack').ensureServers(stack);
      const temporal = await connectTemporal(servers);
      closers.push(() => temporal.connection.close());
      async function start(name: string, script: Script, approvePlan = true) {
        const team = await startTeam(script);
        const config = join(dir, `${name}.yaml`);
        const configure = (extra = {}) =>
          writeFileSync(config, JSON.stringify({ ...team.config, gate: GATE, ...extra }));
        configure();
        const env = Object.assign(stack.env, team.env);
        const [before, after] = [new old.Septet({ config, env }), new Septet({ config, env })];
        closers.push(
          team.provider.close,
          () => before.close(),
          () => after.close(),
        );
        const repo = makeRepo(FILES, join(dir, name));
        const { runId } = await before.start({ task: 'Add the parts.', repo: repo.dir, approvePlan });
        const handle = temporal.workflow.getHandle(runId);
        return {
          runId,
          team,
          repo,
          configure,
          handle,
          before,
          after,
          earlier: waiting(before, runId),
          now: waiting(after, runId),
        };
      }

      let upgraded = false;
      const delivered = await start('delivered', {});
      const asking = await start('waiting', {}, false);
      const answered = await start('answered', {}, false);
      const parked = await start('parked', { 'plan-check': () => void (upgraded || parked.configure({ limitz: {} })) });
      const midTurn = await start('mid-turn', {
        // The hand-off is red, so the cut comes in Code's second turn.
        code: (asked) =>
          [
            [write('part1.test.js', 'throw 1;\n'), handOff(asked)],
            [...buildPart(1), call('shell', { cmd: 'echo ran >> once.log' })],
          ][asked.step] ?? (upgraded ? handOff(asked) : endless()),
      });
      // Its Skeptic was given the release's form and diff, and its note has no id.
      const finding = { title: 'A small thing', severity: 'minor', file: 'part1.js', detail: 'Wrong.' };
      const judged = await start('judged', {
        break: () => call('submit_findings', { findings: [finding] }),
        doubt: () => (upgraded ? undefined : endless()),
      });
      const continued = await start('continued', {
        code: (asked) => (asked.step ? [...buildPart(1), handOff(asked)] : call('ask', { question: 'Go on?' })),
      });

      const record = await delivered.earlier.delivered();
      const [plan, question] = await Promise.all(
        [asking, continued, answered, parked].map((run) => run.earlier.question()),
      );
      await until(() => midTurn.team.of('code').length === 3);
      await until(() => judged.team.of('doubt').length === 1);
      await judged.before.reply(judged.runId, { text: 'Rename the flag.' });
      // Large signals fill the history soonest.
      const { runId: first } = await continued.handle.describe();
      for (let sent = 1; (await continued.handle.describe()).runId === first; sent++) {
        await continued.handle.signal('approve', { stale: 'x'.repeat(450_000) });
        await continued.earlier.until(({ signals }) => signals.length === sent);
      }
      const { signals } = await continued.before.status(continued.runId);

      // An answer that Temporal has taken, and the old worker never sees.
      sendSignal(stack.pids().worker, 'SIGTERM');
      await until(() => !stack.pids().worker);
      await answered.handle.signal('approve');
      // The release's Temporal, which any user could reach, still runs. It is moved, and keeps its address.
      const openServer = stack.pids().temporal;
      expect(await ensureServers(stack)).toMatchObject(servers);
      expect(stack.pids().temporal).not.toBe(openServer);
      await stack.septet(['down']);
      upgraded = true;
      const requests = () => [asking, parked, continued].map(({ team }) => team.asked.length);
      const before = requests();

      await midTurn.now.delivered();
      expect(midTurn.team.of('code').map(({ step }) => step)).toEqual([0, 1, 2, 2]);
      expect(midTurn.repo.git('show', `septet/${midTurn.runId}:once.log`)).toBe('ran');
      expect((await judged.now.delivered()).messages).toMatchObject([{ answer: { seat: 'code' } }]);
      expect(judged.team.of('doubt').map(({ step }) => step)).toEqual([0, 0]);
      expect(requests()).toEqual(before);
      expect(await asking.now.question()).toEqual(plan);
      expect(await continued.now.question()).toEqual(question);
      expect((await continued.after.status(continued.runId)).signals).toEqual(signals);
      expect(await parked.now.question()).toMatchObject({ kind: 'parked' });

      parked.configure();
      await Promise.all([
        asking.after.approve(asking.runId, { question: plan.id }),
        continued.after.reply(continued.runId, { question: question.id, text: 'Yes.' }),
        parked.after.resume(parked.runId),
      ]);
      for (const run of [asking, answered, parked, continued]) {
        const { branch } = await run.now.delivered();
        expect(run.repo.git('diff', '--name-only', 'main', branch)).toBe('part1.js\npart1.test.js');
        expect(['plan', 'code'].map((duty: 'plan' | 'code') => run.team.of(duty).length)).toEqual([1, 2]);
      }
      const { commit, branch, usd, stages, gates } = record;
      expect(await delivered.after.status(delivered.runId)).toMatchObject({ commit, branch, usd, stages, gates });
    } finally {
      await Promise.allSettled(closers.map((close) => close()));
      await stack.stop();
    }
  },
  600_000,
);
