import { SEATS } from '../../domain/models/seats';
import { agentIn, due } from '../support/briefs';
import { latch, useRig } from '../support/runs';
import { buildPart, call, handOff, write } from '../support/team';

const rig = useRig('shared worker');

test('the meeting answers alone, debates only what is disputed, and the plan shows the dissent', async () => {
  const decisions = [
    { question: 'Which store?', options: ['Postgres', 'Redis'] },
    { question: 'Which format?', options: ['JSON', 'YAML'] },
  ];
  const othersHaveVoted = latch();
  const run = await rig.start({
    approvePlan: false,
    script: {
      plan: ({ step }) => (step < 2 ? call('call_meeting', { decisions }) : undefined),
      opinion: async (asked) => {
        const { model, brief } = asked;
        const own = brief.includes('skeptic-1') ? { option: 'skeptic-1' } : { new_option: 'SQLite' };
        const votes = due(asked).map((decision) => ({
          decision,
          reason: `Reason of ${model}.`,
          ...(model === 'skeptic' && decision === 'D1' ? { ...own, concern: 'Backups.' } : { option: 'A' }),
        }));
        if (model === 'curator') await othersHaveVoted.opened;
        return call('submit_votes', { votes });
      },
    },
  });
  await run.until(({ meeting }) => meeting[0]?.votes.length === 6);
  othersHaveVoted.open();
  const { body } = await run.question();

  const opinions = run.team.of('opinion');
  // Nobody moved in the debate, so it has no second round.
  expect(opinions).toHaveLength(2 * SEATS.length);
  for (const { brief } of opinions.slice(0, 7)) expect(brief).not.toContain('Reason of');
  for (const asked of opinions.slice(7)) {
    expect(due(asked)).toEqual(['D1']);
    expect(asked.brief).toContain('Reason of skeptic.');
  }
  expect(run.team.of('plan')[2]!.news).toContain('The meeting has been held');
  expect(body).toMatch(
    /\*\*Disputed.\*\* Which store\?[^]*SQLite \(Skeptic\): Reason of skeptic.[^]*concern: Backups./,
  );
  expect(body).toContain('Which format? All chose: JSON');
  await run.septet.cancel(run.runId);
});

test("agents work side by side; a conflict goes to Code with both sides, and one's failure loses nothing", async () => {
  const names = ['left', 'right', 'stuck', 'reader'];
  const agents = names.map((name) => ({ name, access: name === 'reader' ? 'read' : 'write', task: `Be ${name}.` }));
  const allStarted = latch();
  const started = new Set();
  const run = await rig.start({
    script: {
      code: (asked) =>
        [
          [...buildPart(1), write('shared.txt', 'start\n'), call('delegate', { agents })],
          [call('read_file', { path: 'shared.txt' }), handOff(asked)],
          [write('shared.txt', 'both\n'), handOff(asked)],
        ][asked.step],
      agent: async ({ brief, step }) => {
        const name = agentIn(brief)!;
        if (started.add(name).size === names.length) allStarted.open();
        await allStarted.opened;
        if (name === 'stuck') return step === 0 ? write('stuck.txt', 'half') : call('read_file', { path: 'nowhere' });
        return step === 0 ? [write('shared.txt', `${name}\n`), write(`${name}.txt`, name)] : undefined;
      },
    },
  });
  const view = await run.delivered();
  const [, merged, refused] = run.team.of('code');
  expect(merged!.news).toMatch(/Step 2 of \d+\.$/);
  expect(run.team.of('curate')[0]!.brief).toContain('- reader: read agent, stage 1');
  expect(merged!.news).toMatch(/### right[^#]*Conflicts\*\* in shared.txt/);
  expect(merged!.news).toMatch(/### stuck \(did not finish\)\s+The program stopped it. It made the same failing call/);
  expect(refused!.news).toMatch(/<<<<<<< yours[^]*left[^]*right[^]*shared.txt still has conflict markers/);
  const files = run.repo.git('ls-tree', '--name-only', view.branch!).split('\n');
  expect(files.filter((file) => file.endsWith('.txt'))).toEqual(['left.txt', 'right.txt', 'shared.txt', 'stuck.txt']);
  expect(view.assignments.flatMap(({ agent }) => agent ?? []).sort()).toEqual(names.toSorted());
  expect(run.team.provider.refusals).toEqual([]);
});

test('a diff too large to show is paged, and every line of it can be read', async () => {
  const run = await rig.start({
    script: {
      code: (asked) => [...buildPart(1), call('shell', { cmd: 'seq 1 20000 > numbers.txt' }), handOff(asked)],
      curate: ({ news }) => {
        const [, page, pages] = /Page (\d+) of (\d+)/.exec(news)!;
        return page === pages ? undefined : call('read_diff', { page: Number(page) + 1 });
      },
    },
  });
  await run.delivered();
  const pages = run.team.of('curate').map(({ news }) => news);
  expect(pages).toHaveLength(4);
  expect(pages.join('\n').match(/^\+\d+$/gm)).toHaveLength(20000);
});

test('a seat at its step limit asks, and waiting for a job is not looping', async () => {
  const run = await rig.start({
    config: { limits: { steps: 7 } },
    script: {
      code: (asked) => {
        if (asked.step === 0) return call('run_background_job', { cmd: 'sleep 600' });
        if (asked.step === 7) return [...buildPart(1), handOff(asked)];
        const [jobId] = /job_\w+/.exec(JSON.stringify(asked.body.messages.slice(2)))!;
        return call('wait_background_job', { job_id: jobId, timeout: 0.05 });
      },
    },
  });
  const { title } = await run.question();
  expect(title).toBe('Code has used all its steps');
  expect(run.team.of('code').at(-1)!.news).toContain('Step 7 of 7.');
  await run.septet.resume(run.runId);
  await run.delivered();
});
