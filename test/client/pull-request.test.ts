// `septet pr` and `--follow`, on runs that are written straight into Postgres, with real commits.
import { existsSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeForges } from '../support/forges';
import { Septet } from '../../client';
import { Database } from '../../infra/store/database';
import { Store } from '../../infra/store/store';
import { makeRepo, type Files, type TestRepo } from '../support/repo';
import { emptyDatabase } from '../support/shared-servers';
import { createHome, type TestHome } from '../support/stack';
import { until } from '../support/until';
import { followByHand } from './following';
import { storeRun } from './stored-run';

let home: TestHome;
let store: Store;
let runs = 0;
const clients: { close(): Promise<void> }[] = [];

beforeAll(async () => {
  home = createHome({ env: { SEPTET_DATABASE_URL: await emptyDatabase() } });
  store = await Store.open(home.env.SEPTET_DATABASE_URL!);
});
afterAll(async () => {
  await Promise.all([store, ...clients].map((each) => each.close()));
  await home.stop();
});

describeForges((forge, type) => {
  async function setUp(files: Files = {}, config: object = {}) {
    const dir = mkdtempSync(join(dirname(home.home.dir), 'pr-'));
    const repo = makeRepo({ 'a.txt': 'a\n', ...files }, join(dir, 'repo'));
    const configFile = join(dir, 'config.yaml');
    writeFileSync(configFile, JSON.stringify({ ...forge().config, ...config }));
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

  async function followed(follow: object = {}) {
    const given = await setUp({}, { follow });
    const { repo, pages, env } = given;
    const { runId, commit } = await given.deliver();
    const { branch } = await given.septet.pullRequest(runId, { draft: true });
    const following = await followByHand(store, runId, { home: home.home, env });
    let changes = 0;
    return {
      ...{ ...given, ...following, branch, commit, first: runId },
      deliver: () => following.deliver((from) => onBranch(repo, `work${++changes}`, { 'a.txt': `${changes}` }, from)),
      tip: async () => (await pages.git(repo, 'ls-remote', 'origin', branch)).split('\t')[0],
      answers: async () => (await pages.posted()).filter(({ user }) => user === 'ana').map(({ body }) => body),
    };
  }

  test('following waits out an outage, parks for what a person must mend, and then answers once', async () => {
    const { env, pages, look, view, deliver, tip, answers, commit } = await followed({ every: '5m' });
    const rest = { restMs: 300_000 };
    // Gitea calls a draft "not mergeable", which is no conflict.
    expect([await look(), (await view()).rounds]).toEqual([rest, []]);
    await pages.comment('rev', 'Change it.');
    const deleted = await pages.comment('rev', 'Never mind this.');
    await look();
    const pushed = await deliver();
    await pages.remove(deleted);

    for (const fails of [/./, /git-(upload|receive)-pack/, /receive-pack/]) {
      forge().intercept = (line, { response }) => fails.test(line) && response.writeHead(503).end();
      expect([await look(), (await view()).trouble]).toEqual([rest, expect.stringContaining('503')]);
    }
    forge().intercept = undefined;
    const { TEST_FORGE_LOGIN: token } = env;
    for (const [wrong, why] of [
      ['f'.repeat(40), /does not accept the token/],
      [forge().server.tokens.eve, /neither your git login nor the token may/],
    ] as const) {
      env.TEST_FORGE_LOGIN = wrong;
      expect((await look()).ask).toEqual({ kind: 'parked', reason: expect.stringMatching(why) });
    }
    env.TEST_FORGE_LOGIN = token;
    expect([await tip(), await answers()]).toEqual([commit, []]);

    // The answer arrives, and its receipt does not.
    forge().intercept = async (line, { response, pass }) =>
      /^POST .*comments$/.test(line) && (await pass()) && response.writeHead(429, { 'retry-after': '900' }).end();
    expect(await look()).toEqual({ restMs: 900_000 });
    forge().intercept = undefined;
    expect([await look(), await tip(), await answers()]).toEqual([
      rest,
      pushed,
      [expect.stringContaining('**Changed**')],
    ]);
    expect(await view()).toMatchObject({ rounds: [{ pushed, outcome: 'pushed' }], trouble: undefined });
  });

  test('slow: following starts over on a rewritten branch, hands a cancelled round to a person, and ends at a close', async () => {
    const it = await followed({ rounds: 2 });
    const { repo, pages, look, view, answers, branch } = it;
    await pages.comment('rev', 'Change it.');
    await look();
    await it.deliver();
    const rewritten = onBranch(repo, 'rewritten', { 'other.txt': 'Squashed.\n' });
    await pages.git(repo, 'push', '--force', 'origin', `${rewritten}:refs/heads/${branch}`);
    await look();
    const { work, messages, lineage } = await store.record(await it.current());
    expect([work.start, messages.unanswered.length, lineage!.branch]).toEqual([rewritten, 1, undefined]);

    await it.append(await it.current(), { type: 'ended', status: 'cancelled' });
    await look();
    expect((await view()).rounds.map(({ outcome }) => outcome)).toEqual(['outdated', 'stopped']);
    expect([await it.tip(), await answers()]).toEqual([rewritten, [expect.stringContaining('**Needs a person.**')]]);

    await pages.setStatus(rewritten, 'ci', 'failure');
    expect((await look()).ask).toMatchObject({ limit: 'follow', raiseTo: { rounds: 4 } });
    await expect(it.septet.continue(it.runId, { text: 'More' })).rejects.toThrow(`that of run ${it.first}`);
    await pages.git(repo, 'push', 'origin', `:refs/heads/${branch}`);
    // Both forges close a pull request whose branch is deleted. Gitea takes a moment, in which the run is parked.
    await until(async () => {
      const { ended, ask } = await look();
      if (!ended) expect(ask).toMatchObject({ reason: expect.stringContaining('was deleted on the forge') });
      return ended === 'closed';
    });
  });

  if (type === 'github') {
    test("slow: following obeys GitHub's rate limit, reads a job's log, and stays within the pull request's money", async () => {
      const { pages, look, view, commit, first, current, deliver, answers } = await followed({ usd: 3 });
      const database = new Database(home.env.SEPTET_DATABASE_URL!);
      clients.push(database);
      const spend = (runId: string, usd: number) =>
        database.query(
          `insert into septet.charges (id, run_id, assignment, seat, model, lab, state, usd, unpriced_tokens)
           values (gen_random_uuid(), $1, 'a', 'code', 'm', 'l', 'settled', $2, 0)`,
          [runId, usd],
        );
      await spend(first, 1);
      forge().server.failJob!(pages.name, commit, 'build', 'make: *** no rule\n##[error]Exit 2\n');
      forge().server.spendRate!();
      const { restMs } = await look();
      expect([restMs <= 4000, (await view()).trouble]).toEqual([true, expect.stringContaining('limits the rate')]);
      await sleep(restMs);
      await look();
      expect((await store.record(await current())).messages.unanswered[0]!.text).toContain('make: *** no rule');
      expect((await store.runs.get(await current()))!.options!.share).toEqual({ spent: 1, allowed: 0 });

      await spend(await current(), 2);
      await deliver();
      await pages.comment('rev', 'More.');
      expect((await look()).ask).toMatchObject({ reason: expect.stringContaining('$3.00'), raiseTo: { usd: 6 } });
      expect(await answers()).toEqual([expect.stringContaining('the checks that failed')]);
    });
  }
}, 'gitea');

function onBranch(repo: TestRepo, branch: string, files: Files, from = 'main'): string {
  repo.git('checkout', '--quiet', '-B', branch, from);
  const commit = repo.commit(files);
  repo.git('checkout', '--quiet', 'main');
  return commit;
}
