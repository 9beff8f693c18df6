// `septet pr` on runs that are written straight into Postgres, with real commits.
import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeForges } from '../support/forges';
import { Septet } from '../../client';
import { Store } from '../../infra/store/store';
import { makeRepo, type Files, type TestRepo } from '../support/repo';
import { emptyDatabase } from '../support/shared-servers';
import { createHome, type TestHome } from '../support/stack';
import { storeRun } from './stored-run';

let home: TestHome;
let store: Store;
let runs = 0;
const clients: Septet[] = [];

beforeAll(async () => {
  home = createHome({ env: { SEPTET_DATABASE_URL: await emptyDatabase() } });
  store = await Store.open(home.env.SEPTET_DATABASE_URL!);
});
afterAll(async () => {
  await Promise.all([store, ...clients].map((each) => each.close()));
  await home.stop();
});

describeForges((forge) => {
  async function setUp(files: Files = {}) {
    const dir = mkdtempSync(join(dirname(home.home.dir), 'pr-'));
    const repo = makeRepo({ 'a.txt': 'a\n', ...files }, join(dir, 'repo'));
    const configFile = join(dir, 'config.yaml');
    writeFileSync(configFile, JSON.stringify(forge().config));
    const env = { ...home.env, ...forge().env };
    const septet = new Septet({ env });
    clients.push(septet);
    const deliver = async (task?: string) => {
      const [runId, base] = [`p${++runs}x`, repo.head()];
      const commit = onBranch(repo, `septet/${runId}`, { [`${runId}.txt`]: 'new\n' });
      await storeRun(store, { runId, host: 'elsewhere', task, real: { repo: repo.dir, base, commit, configFile } });
      return { runId, commit };
    };
    return { dir, repo, env, septet, deliver, pages: await forge().host(repo) };
  }

  test('opens one pull request, in the template, though the answer is lost and the command is repeated', async () => {
    const { dir, repo, septet, deliver, pages } = await setUp({
      '.github/PULL_REQUEST_TEMPLATE.md': '## Summary\n- [ ] Docs',
    });
    repo.git('config', 'credential.helper', `store --file=${join(dir, 'logins')}`);
    repo.commit({ 'mine.txt': 'not pushed\n' });
    const { runId, commit } = await deliver();
    forge().intercept = async (line, { response, pass }) =>
      /^POST .*pulls$/.test(line) && (await pass()) && response.destroy();
    await expect(septet.pullRequest(runId, { draft: true })).rejects.toThrow('cannot be reached');
    forge().intercept = undefined;

    const branch = 'septet/discount-codes';
    const pull = await septet.pullRequest(runId, { draft: true });
    expect(pull).toMatchObject({ branch, base: 'main', commit, state: 'open', earlierCommits: 1 });
    const body = expect.stringMatching(/^[^#]*## Summary\n[^#]*Parse codes[^#]*\[ \] Docs\n\n## Testing[^#]*12 passed/);
    expect(await pages.pulls()).toEqual([
      { title: 'Discount codes (할인 코드)', body, branch, base: 'main', draft: true },
    ]);
    expect(await pages.git(repo, 'ls-remote', 'origin', branch)).toContain(commit);
    expect(existsSync(join(dir, 'logins'))).toBe(false);

    const { code, stdout } = await home.septet(['pr', runId, '--json'], { env: forge().env });
    expect([code, JSON.parse(stdout)]).toMatchObject([0, { url: pull.url, opened: false }]);
    expect((await home.septet(['status', runId])).stdout).toContain(pull.url);
    expect((await septet.list())[0]).toMatchObject({ runId, pullRequest: { url: pull.url } });

    const second = await deliver();
    repo.git('branch', '-D', `septet/${second.runId}`);
    expect(await septet.pullRequest(second.runId)).toMatchObject({ branch: `${branch}-${second.runId}`, opened: true });
    await pages.close();
    await expect(septet.pullRequest(second.runId)).rejects.toThrow(/was closed\. Reopen it/);
    expect(await pages.pulls()).toHaveLength(2);
  });

  test('says what is wrong, pushes nothing, and works once that is mended', async () => {
    const { repo, env, septet, deliver, pages } = await setUp();
    const { runId, commit } = await deliver();
    const refuses = (why: RegExp, options = {}) => expect(septet.pullRequest(runId, options)).rejects.toThrow(why);

    const { TEST_FORGE_LOGIN: token } = env;
    env.TEST_FORGE_LOGIN = '';
    await refuses(/There is no token for 127.*Set TEST_FORGE_LOGIN/);
    env.TEST_FORGE_LOGIN = forge().server.tokens.eve;
    await refuses(/cannot push septet\/discount-codes to .*neither your git login nor the token may/);
    env.TEST_FORGE_LOGIN = token;

    await pages.protect('septet/*');
    await refuses(/a rule protects it/);
    await refuses(/name main is taken/, { branch: 'main' });
    await refuses(/cannot be the name of a branch/, { branch: 'a..b' });
    await refuses(/has no branch next/, { base: 'next' });

    onBranch(repo, `septet/${runId}`, { 'more.txt': 'no gate has seen this\n' }, commit);
    await refuses(/pushes only what has passed/);
    repo.git('branch', '--force', `septet/${runId}`, commit);

    repo.git('remote', 'set-url', 'origin', 'http://127.0.0.1:1/o/r.git');
    await refuses(/does not know which forge 127.0.0.1:1 is/);
    repo.git('remote', 'remove', 'origin');
    await refuses(/has no remote/);
    repo.git('remote', 'add', 'forge', `${pages.url}.git`);
    expect(await pages.git(repo, 'ls-remote', '--heads', 'forge')).toBe(`${repo.head()}\trefs/heads/main`);

    expect(await septet.pullRequest(runId, { branch: 'codes' })).toMatchObject({ branch: 'codes', opened: true });
    expect((await home.septet(['pr'], { env })).stderr).toContain('no repository that has a run');
  });
});

function onBranch(repo: TestRepo, branch: string, files: Files, from = 'main'): string {
  repo.git('checkout', '--quiet', '-B', branch, from);
  const commit = repo.commit(files);
  repo.git('checkout', '--quiet', 'main');
  return commit;
}
