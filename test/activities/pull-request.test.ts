// With real git. The forge's URL leads to a folder, and its API is not asked.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { baseOf } from '../../activities/pull-request/begin-round';
import { linkTo, remotesOf } from '../../activities/pull-request/link';
import { conflictingBase, newChecks } from '../../activities/pull-request/news';
import { baseAndMerge } from '../../client/continue';
import { Config } from '../../domain/config';
import { answerBody } from '../../domain/pull-request/answers';
import { checkId } from '../../domain/pull-request/news';
import { recordOf } from '../../domain/run/record';
import { History } from '../../infra/history';
import { makeRepo, type Files } from '../support/repo';

const URL = 'http://127.0.0.1:1/o/r.git';
const dir = mkdtempSync(join(tmpdir(), 'septet-pull-'));
const repo = makeRepo({ 'a.txt': 'a\n' }, join(dir, 'repo'));
const base = repo.head();
const work = commitOn('septet/first', base, { 'a.txt': 'ours\n' });
const theirs = commitOn('topic', work, { 'b.txt': 'theirs\n' });
const main = commitOn('main', base, { 'a.txt': 'main\n' });
afterAll(() => rmSync(dir, { recursive: true, force: true }));

function commitOn(branch: string, from: string, files: Files): string {
  repo.git('checkout', '--quiet', '-B', branch, from);
  return repo.commit(files);
}

function following(more: object): any {
  const events: any[] = [];
  const append = async (_, added) => void events.push(...added.map(({ event }) => event));
  return {
    ...{ runId: 'run', store: { journal: { append } }, pull: { number: 1, base: 'main', author: 'ana' }, ...more },
    get record() {
      return recordOf(events);
    },
  };
}

test('the pull request of a run on a URL is pushed, and its conflict found, with no clone of the person', async () => {
  const settings = join(dir, 'gitconfig');
  writeFileSync(settings, `[url "file://${repo.dir}"]\ninsteadOf = ${URL}\n`);
  jest.replaceProperty(process, 'env', { ...process.env, GIT_CONFIG_GLOBAL: settings });
  const home = { dir: join(dir, 'home'), runDir: (id: string) => join(dir, 'home', id) } as any;
  const config = Config.parse({ forges: { '127.0.0.1:1': { type: 'gitea', tokenEnv: 'TOKEN' } } });
  const stored = { repo: URL, ...(await remotesOf(URL, 'refs/heads/main')) };
  const link = await linkTo({ home, config, env: { TOKEN: 't' } } as any, stored);

  await link.push.fetch(work);
  expect([await link.push.push(work, 'pull'), await link.push.push(work, 'topic')]).toEqual([true, false]);
  expect([await link.push.tip('pull'), await link.push.tip('topic')]).toEqual([work, theirs]);
  const followed = following({ home, link, stored, config, run: {} });
  expect(await conflictingBase(followed, theirs)).toEqual({ commit: main, name: 'main' });
  expect(await baseOf(followed, { head: theirs, from: theirs }, base)).toBe(base);
});

test('a check that an earlier following has answered gets no second try', async () => {
  const body = answerBody({ outcome: 'unchanged', text: 'It is flaky.' }, { covers: [checkId(work, 'lint')] });
  const forge = {
    failedChecks: async () => ['lint', 'build'].map((name) => ({ name, summary: '' })),
    threads: async () => [{ comments: [{ id: 'c1', author: 'ana', body }] }],
  };
  const followed = following({ link: { forge } });
  expect(await newChecks(followed, work)).toMatchObject([{ covers: [checkId(work, 'build')] }]);
  expect([...followed.record.following.known]).toEqual([checkId(work, 'lint')]);
});

test("a catch-up moves the diff's base, unless it brings what others have built on the run's work", async () => {
  const merged = commitOn('upstream/main', work, { 'c.txt': 'later\n' });
  const earlier = { runId: 'first', repo: repo.dir, base, startBranch: 'refs/heads/main' } as any;
  const bases: unknown[] = [];
  for (const ref of [true, main, 'upstream/main', theirs, 'topic'])
    bases.push((await baseAndMerge(new History(repo.dir), earlier, { from: work }, ref)).base);
  expect(bases).toEqual([main, main, merged, base, base]);
});
