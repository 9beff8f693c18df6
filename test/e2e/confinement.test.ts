import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withLeaveOnly } from '../../activities/run/context';
import { Config } from '../../domain/config';
import { recordOf } from '../../domain/run/record';
import { needs, which } from '../support/needs';
import { makeRepo, writeFiles } from '../support/repo';
import { useRig } from '../support/runs';
import { planOf, PROJECT } from '../support/team';

// The stack's bubblewrap works until a test says otherwise.
const bin = mkdtempSync(join(tmpdir(), 'septet-bin-'));
const [broken, ran] = [join(bin, 'broken'), join(bin, 'ran')];
const REFUSAL = 'bwrap: setting up uid map: Permission denied';
writeFiles(bin, {
  bwrap: `#!/bin/sh\n[ -e '${broken}' ] && echo '${REFUSAL}' >&2 && exit 1\nexec ${which('bwrap')} "$@"\n`,
});
const { PATH } = process.env;
beforeAll(() => void (process.env.PATH = `${bin}:${PATH}`));
afterEach(() => [broken, ran].forEach((file) => rmSync(file, { force: true })));
const rig = useRig();
afterAll(() => {
  process.env.PATH = PATH;
  rmSync(bin, { recursive: true });
});

needs('bwrap').test(
  'a run asks before anything goes unconfined: at its start, and when the sandbox breaks',
  async () => {
    writeFileSync(broken, '');
    const run = await rig.start({
      // Only an unconfined command can write there.
      config: { sandbox: { mode: 'auto' }, gate: { build: `touch '${ran}' || true` } },
      script: { plan: () => (writeFileSync(broken, ''), planOf()) },
    });
    const first = await run.question();
    expect(first).toMatchObject({ kind: 'sandbox', body: expect.stringContaining('sudo apparmor_parser -r') });
    await run.handle.signal('approve');
    await run.septet.resume(run.runId);
    expect((await run.question()).kind).toBe('sandbox');
    expect(run.team.asked).toEqual([]);

    rmSync(broken);
    await run.septet.resume(run.runId);
    const midway = await run.question();
    expect([midway.kind, run.team.of('plan').length, existsSync(ran)]).toEqual(['sandbox', 1, false]);
    expect((await run.septet.status(run.runId)).warnings.join()).not.toContain('unconfined');

    await run.septet.approve(run.runId, { question: midway.id });
    expect((await run.delivered()).warnings.join()).toContain('Commands run unconfined');
    expect(existsSync(ran)).toBe(true);
  },
);

test('leave holds for one host, and does not overrule `required`', () => {
  const topic = { kind: 'sandbox', host: 'here', reason: '' };
  const record = recordOf([
    { type: 'asked', topic, question: { id: 'q1' } },
    { type: 'answered', answer: { question: 'q1', decision: 'approve' } },
  ] as never);
  const modeOn = (host: string, mode: string) =>
    withLeaveOnly(Config.parse({ sandbox: { mode } }), record, host).sandbox.mode;
  expect([modeOn('here', 'auto'), modeOn('there', 'auto'), modeOn('here', 'required'), modeOn('there', 'off')]).toEqual(
    ['auto', 'required', 'required', 'off'],
  );
});

needs('bwrap').test('with no sandbox, gate runs and says so, and mcp and eval refuse', async () => {
  writeFileSync(broken, '');
  const { stack } = rig.now;
  const repo = makeRepo({ 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] }, join(bin, 'repo'));
  const config = join(bin, 'config.yaml');
  const model = { provider: 'local', model: 'm' };
  const providers = { local: { api: 'chat', baseUrl: 'http://127.0.0.1:9/v1' } };
  writeFileSync(config, JSON.stringify({ providers, models: { model }, independence: 'seat' }));
  const septet = (...args: string[]) => stack.septet([...args, '--config', config], { cwd: repo.dir });

  expect(await septet('gate', '--json')).toMatchObject({
    code: 0,
    stderr: expect.stringMatching(/run unconfined[^]*\nRunning /),
    stdout: expect.stringMatching(/"warnings":[^\]]*run unconfined/),
  });
  const refusal = { code: 2, stderr: expect.stringContaining('sandbox.mode to off') };
  expect(await septet('mcp')).toMatchObject(refusal);
  expect(await septet('eval', join(__dirname, '../../eval/tasks'))).toMatchObject(refusal);
});
