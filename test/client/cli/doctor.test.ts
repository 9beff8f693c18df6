import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ensureServers } from '../../../infra/stack';
import { freePort } from '../../../infra/stack/ports';
import { makeRepo, writeFiles } from '../../support/repo';
import { createHome, type TestHome } from '../../support/stack';

let place: TestHome;
beforeEach(() => (place = createHome()));
afterEach(() => place.stop());

const ROUTER = { OPENROUTER_API_KEY: 'sk-or-secret' };

/** The exit code, and `status: detail` for each check. */
async function doctor(env: Record<string, string>, config?: string): Promise<Record<string, unknown>> {
  if (config) writeFiles(place.home.dir, { 'config.yaml': config });
  const { code, stdout } = await place.septet(['doctor', '--json'], { env });
  expect(stdout).not.toContain('secret');
  const { ok, checks } = JSON.parse(stdout);
  expect(ok).toBe(code === 0);
  return { code, ...Object.fromEntries(checks.map((check: any) => [check.name, `${check.status}: ${check.detail}`])) };
}

const like = expect.stringMatching;

test('a machine that is ready passes, with the team shown and nothing started', async () => {
  const { code, stdout } = await place.septet(['doctor'], { env: ROUTER });
  expect(code).toBe(0);
  for (const name of ['git', 'temporal', 'postgres', 'keys', 'independence'])
    expect(stdout).toMatch(new RegExp(`^ok +${name} `, 'm'));
  // Tests are kept from OpenRouter's real list.
  expect(stdout).toMatch(/^warning +models +.*cannot be read\s+\(HTTPS_PROXY/m);
  expect(stdout).toMatch(/^Curator +\w+/m);
  expect(existsSync(join(place.home.dir, 'stack'))).toBe(false);
});

test('in a repository, its toolchains are checked', async () => {
  const repo = makeRepo({ 'api/mix.exs': '', 'api/test/a_test.exs': '' }, join(place.home.dir, '..', 'shop'));
  const inRepository = () => place.septet(['doctor'], { env: ROUTER, cwd: repo.dir });
  expect(await inRepository()).toMatchObject({ code: 1, stdout: like(/^failed +toolchains [^]*needs\s+mix\./m) });
  repo.commit({ api: null, 'package.json': '{"scripts": {"test": "node --test"}}', '.nvmrc': '19.0.1' });
  expect(await inRepository()).toMatchObject({
    code: 0,
    stdout: like(/^warning +toolchains +.nvmrc asks for Node 19/m),
  });
});

test('no key, or too few labs, fails with what mends it', async () => {
  expect(await doctor({})).toMatchObject({ code: 1, keys: like(/^failed: .*OPENROUTER_API_KEY/) });
  expect(await doctor({ XAI_API_KEY: 'secret' })).toMatchObject({
    code: 1,
    keys: like(/^ok/),
    independence: like(/^failed: .*independence: seat/),
  });
});

test('what only weakens a run is a warning', async () => {
  const config = `
models:
  a: { provider: xai, model: grok, standby: [b] }
  b: { provider: zai, model: glm }
independence: seat
sandbox: { mode: off }
toolsets: [{ type: shell, env: { A: "\${env.XAI_API_KEY}", B: "\${env.NOT_SET}" } }]`;
  expect(await doctor({ XAI_API_KEY: 'secret' }, config)).toMatchObject({
    code: 0,
    keys: 'warning: Set ZAI_API_KEY to use b.',
    independence: like(/^warning: Independence is "seat"/),
    sandbox: like(/^warning: .*unconfined/),
    variables: like(/^warning: .*XAI_API_KEY.*provider's key.*\n.*Set NOT_SET/),
  });
});

test('missing or old programs fail, each with its own line', async () => {
  const bin = join(place.home.dir, 'bin');
  writeFiles(place.home.dir, {
    'bin/git': '#!/bin/sh\necho git version 2.9.5',
    'stack/postgres/data/PG_VERSION': '7\n',
  });
  expect(await doctor({ ...ROUTER, PATH: bin }, 'sandbox: { mode: required }')).toMatchObject({
    code: 1,
    git: like(/^failed: .*found 2\.9\.5.*install git/),
    temporal: like(/^failed: .*not installed/),
    postgres: like(/^failed: Postgres 7, .*is not installed/),
    sandbox: like(/^failed: .*not installed.*\nInstall bubblewrap/),
    keys: like(/^ok/),
  });
});

(process.platform === 'linux' ? test : test.skip)(
  "Ubuntu's refusal of namespaces is a warning, with the commands that mend it",
  async () => {
    writeFiles(place.home.dir, {
      'ubuntu/bwrap': '#!/bin/sh\necho bwrap: setting up uid map: Permission denied >&2; exit 1',
    });
    const { sandbox } = await doctor({ ...ROUTER, PATH: `${place.home.dir}/ubuntu:${process.env.PATH}` });
    expect(sandbox).toMatch(/^warning: .*each run asks[^]*\nsudo apparmor_parser -r bwrap-userns-restrict$/);
  },
);

test('selected servers are really reached', async () => {
  const { databaseUrl, temporal } = await ensureServers(place);
  expect(await doctor(ROUTER)).toMatchObject({ temporal: like(/is running/), postgres: like(/is running/) });
  expect(
    await doctor({ ...ROUTER, TEMPORAL_ADDRESS: temporal.address, SEPTET_DATABASE_URL: databaseUrl }),
  ).toMatchObject({
    code: 0,
    temporal: like(/^ok: .* answers/),
    postgres: like(/^ok: postgresql:\/\/septet@.* answers/),
  });
  expect(await doctor({ ...ROUTER, TEMPORAL_ADDRESS: temporal.address, TEMPORAL_NAMESPACE: 'none' })).toMatchObject({
    temporal: like(/^failed: Cannot use namespace none/),
  });
  const closed = `127.0.0.1:${await freePort()}`;
  expect(
    await doctor({ ...ROUTER, TEMPORAL_ADDRESS: closed, SEPTET_DATABASE_URL: `postgresql://me:secret@${closed}/db` }),
  ).toMatchObject({
    code: 1,
    temporal: like(/^failed: .*TEMPORAL_/),
    postgres: like(/^failed: .*SEPTET_DATABASE_URL/),
  });
});

test('a configuration that cannot be read is bad usage', async () => {
  writeFiles(place.home.dir, { 'config.yaml': '\nlimts: {}' });
  expect(await place.septet(['doctor'])).toMatchObject({ code: 2, stderr: like(/config\.yaml:2: limts: unknown key/) });
});
