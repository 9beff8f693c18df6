// Each adapter against its forge, with no run.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { locate } from '../../../domain/forge/address';
import type { Thread } from '../../../domain/forge/types';
import { describeForges, type TestForge } from '../../support/forges';
import { openForge } from '../../../lib/forge/forge';
import { jobLog } from '../../../lib/forge/job-log';
import { findToken } from '../../../lib/forge/token';
import { ForgeDown } from '../../../lib/forge/types';
import { makeRepo, writeFiles } from '../../support/repo';

const dir = mkdtempSync(join(tmpdir(), 'septet-forges-'));
afterAll(() => rmSync(dir, { recursive: true, force: true }));

async function withPullRequest(server: TestForge) {
  const repo = makeRepo({ 'a.txt': 'a\n' }, mkdtempSync(join(dir, 'repo-')));
  const pages = await server.host(repo);
  const head = repo.commit({ 'b.txt': '1\n2\n3\n4\n' });
  await pages.git(repo, 'push', 'origin', 'HEAD:refs/heads/septet/b');
  const address = locate(pages.url, server.config.forges)!;
  const forge = await openForge({ address, token: server.server.tokens.ana });
  const wanted = { head: { owner: 'rev', branch: 'septet/b' }, base: 'main', title: 'B', body: '', draft: false };
  return { repo, pages, head, address, forge, pull: await forge.openPullRequest(wanted) };
}

describeForges((server, type) => {
  let it: Awaited<ReturnType<typeof withPullRequest>>;
  beforeAll(async () => void (it = await withPullRequest(server())));
  const said = (threads: Thread[]) =>
    threads.map(({ place, comments }) => [place?.line, ...comments.map(({ body }) => body)]).filter((one) => one[1]);

  test('reads every page of threads and no draft, and replies without publishing one', async () => {
    const { forge, pages, pull, repo } = it;
    for (const line of [1, 2, 3]) await pages.review('rev', { lines: { [`b.txt:${line}`]: `On ${line}` } });
    await pages.review('eve', { body: 'Overall', lines: { 'b.txt:1': 'Me too' } });
    for (const body of ['One', 'Two', 'Three']) await pages.comment('rev', body);
    const [first, second] = (await forge.threads(pull.number)) as Required<Thread>[];
    // The line that a thread is on may be gone by the time of its answer.
    repo.commit({ 'b.txt': null, 'c.txt': 'c\n' });
    await pages.git(repo, 'push', 'origin', 'HEAD:refs/heads/septet/b');
    expect(await forge.reply(pull, first!, 'Done')).toBe(true);
    await pages.review('ana', { body: 'Draft', lines: { 'c.txt:1': 'Draft' }, draft: true });
    expect(await forge.reply(pull, second!, 'Not now')).toBe(false);

    server().server.resolve?.(pages.name, 'b.txt:3');
    const threads = await forge.threads(pull.number);
    const whole = ['Overall', 'One', 'Two', 'Three'].map((body) => [undefined, body]);
    expect(said(threads)).toEqual([[1, 'On 1', 'Me too', 'Done'], [2, 'On 2'], [3, 'On 3'], ...whole]);
    expect(threads.filter(({ comments }) => comments[0].resolved)).toHaveLength(type === 'github' ? 1 : 0);
  });

  test('posts one review with its comments, but never with a draft of its owner', async () => {
    const { forge, pages, pull, head, repo } = await withPullRequest(server());
    const { title, commits } = await forge.pullRequest(pull.number);
    expect([title, commits, await forge.whoAmI()]).toEqual([
      'B',
      { head, base: repo.git('rev-parse', 'HEAD^') },
      'ana',
    ]);
    const review = {
      commit: head,
      body: 'All',
      comments: [2, 4].map((line) => ({ path: 'b.txt', line, body: `On ${line}` })),
    };
    expect(await forge.postReview(pull.number, review)).toContain(pages.url);
    await pages.review('ana', { body: 'Mine', lines: { 'b.txt:1': 'Mine' }, draft: true });
    await expect(forge.postReview(pull.number, review)).rejects.toMatchObject({ status: 422 });
    expect(said(await forge.threads(pull.number))).toEqual([
      [2, 'On 2'],
      [4, 'On 4'],
      [undefined, 'All'],
    ]);
  });

  test('tells who may write, though the token is no administrator', async () => {
    const rights = await Promise.all(['rev', 'ana', 'eve', 'nobody[bot]'].map((user) => it.forge.mayWrite(user)));
    expect(rights).toEqual([true, true, false, false]);
  });

  test("counts only each check's latest state", async () => {
    const { forge, pages, head } = it;
    for (const name of ['a', 'b', 'c', 'd']) await pages.setStatus(head, name, 'failure', `${name} broke`);
    await pages.setStatus(head, 'b', 'success');
    server().server.failJob?.(pages.name, head, 'job', '2026-01-01T00:00:00.1Z make\n##[error]Exit 2\nClean up\n');
    const failed = await forge.failedChecks(head);
    expect(
      failed
        .filter(({ log }) => !log)
        .map(({ summary }) => summary)
        .sort(),
    ).toEqual(['a broke', 'c broke', 'd broke']);
    if (type === 'github') expect(await failed[0]!.log!()).toBe('make\n##[error]Exit 2\n');
  });

  test.each([
    ['a gateway that fails', 502, {}, undefined],
    ['a rate limit', 429, { 'retry-after': '90' }, 90_000],
    ['a secondary rate limit', 403, { 'retry-after': '5' }, 5000],
    ['an answer that breaks off', 200, { 'content-length': '99', 'content-type': 'application/json' }, undefined],
  ])('takes %s for an outage, and tries nothing twice', async (_, status, headers, retryAfterMs) => {
    server().intercept = (_, { response }) =>
      !response.writeHead(status, { connection: 'close', ...headers }).end('[') || true;
    for (const call of [() => it.forge.threads(1), () => it.forge.comment(1, 'Once')]) {
      const before = server().requests.length;
      const error = await call().catch((thrown) => thrown);
      expect(error).toBeInstanceOf(ForgeDown);
      expect([error.retryAfterMs, server().requests.length - before]).toEqual([retryAfterMs, 1]);
    }
  });

  test('names the variable of a token that is refused, and never the token', async () => {
    const forge = await openForge({ address: it.address, token: 'f'.repeat(40) });
    const { message } = await forge.defaultBranch().catch((error) => error);
    expect(message).toMatch(/does not accept the token.*Set TEST_FORGE_LOGIN/);
    expect(message).not.toContain('ffff');
  });
});

test('a token comes from the environment, or else from gh', async () => {
  writeFiles(dir, { 'bin/gh': '#!/bin/sh\necho "from-$1-$2-$4"\n' });
  const address = locate('git@github.com:o/r', {})!;
  const env = { PATH: join(dir, 'bin') };
  expect(await findToken(address, { ...env, GH_TOKEN: '', GITHUB_TOKEN: 'abc\n' })).toBe('abc');
  expect(await findToken(address, env)).toBe('from-auth-token-github.com');
  expect(await findToken(address, { PATH: dir })).toBeUndefined();
  await expect(findToken(address, { GH_TOKEN: 'sec ret' })).rejects.toThrow(/^The token from GH_TOKEN holds a space/);
});

test('of a long log, what led to the last error is kept', async () => {
  const lines = (word: string) => Array.from({ length: 5000 }, (_, n) => `${word} ${n}\n`);
  const chunks = [...lines('build'), '##[error]Failed\n', ...lines('clean')].map((line) => Buffer.from(line));
  const log = await jobLog(Readable.from(chunks));
  expect(log).toMatch(/build 4000\n[^]*build 4999\n##\[error\]Failed\n$/);
  expect(log.length).toBeLessThanOrEqual(12_000);
});
