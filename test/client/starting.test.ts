import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { freePort } from '../../infra/stack/ports';
import { makeRepo, writeFiles } from '../support/repo';
import { createHome } from '../support/stack';

const home = createHome();
const folder = mkdtempSync(join(tmpdir(), 'septet 작업 '));
const repo = makeRepo({ 'README.md': 'A shop.' }, join(folder, 'my shop'));
const team = (provider: string): string => `
providers: { local: { api: chat, baseUrl: "http://127.0.0.1:9/v1"${provider} } }
models: { one: { provider: local, model: one, lab: one } }
independence: seat
`;

beforeAll(() => {
  mkdirSync(join(folder, 'plain'));
  writeFiles(folder, {
    'team.yaml': team(''),
    'keyed.yaml': team(', apiKeyEnv: LOCAL_KEY'),
    'typo.yaml': 'limits:\n  usdd: 3\n',
    'blank.md': '\ufeff \r\n\r\n',
    'long.md': 'x'.repeat(200_001),
    'huge.md': 'x'.repeat(5_000_000),
    'utf16.md': Buffer.from('\ufeffAdd a flag', 'utf16le'),
  });
});

afterAll(async () => {
  await home.stop();
  rmSync(folder, { recursive: true });
});

async function expectRefusal(args: string[], message: RegExp, env = {}): Promise<void> {
  const defaults = ['--json', '--repo', repo.dir, '--config', 'team.yaml'];
  const { code, stdout, stderr } = await home.septet(['run', ...defaults, ...args], { cwd: folder, env });
  expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
  expect(stderr).not.toMatch(/\n\s+at /);
  expect(home.pids()).toEqual({});
}

test.concurrent.each<[string, string[], RegExp]>([
  ['no task', [], /no task.*--file/],
  ['an empty task', [' \n'], /task is empty\. Say what to build/],
  ['a file of white space', ['--file', 'blank.md'], /task is empty/],
  ['two tasks', ['Add a flag', '--file', 'blank.md'], /not both/],
  ['a task without quotes', ['Add', 'a', 'flag'], /quotes/],
  ['a task that looks like an option', ['--verbose should print more'], /Put -- before/],
  ['a missing file', ['--file', 'nope.md'], /nope\.md does not exist/],
  ['a folder for a file', ['--file', 'plain'], /plain is a folder/],
  ['UTF-16', ['--file', 'utf16.md'], /utf16\.md is not UTF-8\. Save it/],
  ['a task past the limit', ['--file', 'long.md'], /200,001 characters, and the limit is 200,000/],
  ['a huge file', ['--file', 'huge.md'], /huge\.md is longer than a task may be/],
  ['a folder that is no repository', ['Add a flag', '--repo', 'plain'], /plain is not a git repository.*--repo/],
  ['an unknown ref', ['Add a flag', '--from', 'v9'], /Unknown ref "v9"/],
  ['an unknown configuration key', ['Add a flag', '--config', 'typo.yaml'], /typo\.yaml\D+2.*usdd/s],
  ['a missing key', ['Add a flag', '--config', 'keyed.yaml'], /LOCAL_KEY/],
])('%s is refused before any server starts', (_, args, message) => expectRefusal(args, message));

test('an unreachable server is named, with what to do about it', async () => {
  const address = `127.0.0.1:${await freePort()}`;
  await Promise.all([
    expectRefusal(['Add a flag'], new RegExp(`${address}.*TEMPORAL_`), { TEMPORAL_ADDRESS: address }),
    expectRefusal(['Add a flag'], new RegExp(`${address}.*SEPTET_DATABASE_URL`), {
      SEPTET_DATABASE_URL: `postgresql://me@${address}/septet`,
    }),
  ]);
});
