// A stand-in for GitHub. Every request and every answer must fit GitHub's published schemas. Pages hold two items.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { graphql } from 'graphql';
import { writeFiles } from '../repo';
import { serveGit } from './git-server';
import { graphqlSchema, OpenApi } from './github-schemas';
import type { Pages, Server, User } from './types';

const PAGE = 2;
const RATE = { requests: 100, windowMs: 2000 };
const MAX_BODY = 65_536;
const HUNK = /^@@ \S+ \+(\d+)(?:,(\d+))?/gm;
const TOKENS = { rev: 'ghp_revsToken0123456789', ana: 'ghp_anasToken0123456789', eve: 'ghp_evesToken0123456789' };
const RIGHTS = { rev: 'admin', ana: 'write', eve: 'read' };

export interface StandIn extends Server {
  /** What was sent that GitHub would not take, or answered that it would not give. */
  faults: string[];
  /** Uses up the rate limit for the next two seconds or so. */
  spendRate(): void;
  resolve(repo: string, at: string): void;
  failJob(repo: string, commit: string, name: string, log: string): void;
}

interface Repo {
  dir: string;
  issues: any[];
  comments: any[];
  reviews: any[];
  statuses: any[];
  jobs: any[];
}

type Answer = [status: number, facts?: any, headers?: Record<string, string>];

export async function startGitHub(publicUrl: string): Promise<StandIn> {
  const root = mkdtempSync(join(tmpdir(), 'septet-github-'));
  const [openApi, schema] = [new OpenApi(), graphqlSchema()];
  const repos = new Map<string, Repo>();
  const faults: string[] = [];
  const rate = { remaining: 0, reset: 0, refused: false };
  // Past 32 bits, as GitHub's ids are.
  let lastId = 3_000_000_000;

  const identity = ['-c', 'user.name=GitHub', '-c', 'user.email=github@example.invalid'];
  const git = ({ dir }: Repo, ...args: string[]) =>
    spawnSync('git', [...identity, ...args], { cwd: dir, encoding: 'utf8' });
  const tip = (repo: Repo, branch: string) =>
    git(repo, 'rev-parse', '-q', '--verify', `refs/heads/${branch}`).stdout.trim();
  const merged = (repo: Repo, { base, head }) => git(repo, 'merge-tree', '--write-tree', base.ref, head.ref);
  const written = (repo: string, user: string, body: string, more: object = {}) => ({
    ...{ id: ++lastId, user: { login: user }, body },
    html_url: `${publicUrl}/rev/${repo}/pull#${lastId}`,
    ...more,
  });
  const shown = ({ on, at, resolved, ...facts }: any) => facts;
  const refusal = (message: string): Answer => [
    422,
    { message: 'Validation Failed', errors: [{ code: 'custom', message }] },
  ];

  function addLine(name: string, user: string, body: string, more: any) {
    const [path, line] = more.at.split(':');
    const comment = written(name, user, body, {
      path,
      line: Number(line),
      side: 'RIGHT',
      diff_hunk: '@@ -0,0 +1 @@',
      ...more,
    });
    repos.get(name)!.comments.push(comment);
    return comment;
  }

  const operations: Record<string, (repo: Repo, given: any, user: User) => Answer> = {
    'repos/get': () => [200, { default_branch: 'main' }],
    'repos/get-collaborator-permission-level': (_, { username }) =>
      RIGHTS[username] ? [200, { permission: RIGHTS[username] }] : [404, { message: 'Not a user' }],
    'issues/get': ({ issues }, { issue_number: number }) => {
      const { head, base, merged_at, ...issue } = issues[number - 1] ?? {};
      return issue.id ? [200, { ...issue, pull_request: head && {} }] : [404, { message: 'Not Found' }];
    },
    'issues/list-comments': ({ comments }, { issue_number: number }) => [
      200,
      comments.filter(({ on, at }) => on === number && !at).map(shown),
    ],
    'issues/create-comment': ({ comments }, { repo, issue_number: on, body }, user) => {
      if (body.length > MAX_BODY) return refusal('Body is too long (maximum is 65536 characters)');
      comments.push(written(repo, user, body, { on }));
      return [201, shown(comments.at(-1))];
    },
    'pulls/list': ({ issues }, { state, head }) => [
      200,
      issues.filter((pull) => pull.head?.label === head && pull.state === state),
    ],
    'pulls/create': (repo, { repo: name, title, body, head, base, draft }, user) => {
      const ref = head.replace('rev:', '');
      if (body.length > MAX_BODY) return refusal('Body is too long (maximum is 65536 characters)');
      if (!tip(repo, ref) || !tip(repo, base)) return refusal('Invalid head or base');
      if (repo.issues.some((pull) => pull.head?.ref === ref && pull.state === 'open'))
        return refusal(`A pull request already exists for ${head}.`);
      const number = repo.issues.length + 1;
      const facts = { number, title, draft, state: 'open', head: { ref, label: head }, base: { ref: base } };
      repo.issues.push(written(name, user, body, { ...facts, html_url: `${publicUrl}/rev/${name}/pull/${number}` }));
      return [201, repo.issues.at(-1)];
    },
    'pulls/get': (repo, { pull_number: number }) => {
      const pull = repo.issues[number - 1];
      if (!pull?.head) return [404, { message: 'Not Found' }];
      if (pull.state === 'open' && !tip(repo, pull.head.ref)) pull.state = 'closed';
      if (pull.state === 'open') for (const side of [pull.head, pull.base]) side.sha = tip(repo, side.ref);
      return [200, { ...pull, mergeable: pull.state === 'open' ? merged(repo, pull).status === 0 : null }];
    },
    'pulls/update': ({ issues }, { pull_number: number, body }) =>
      body.length > MAX_BODY ? refusal('Body is too long') : [200, Object.assign(issues[number - 1], { body })],
    'pulls/list-reviews': ({ reviews }, { pull_number: number }, user) => [
      200,
      reviews.filter((one) => one.on === number && (one.state !== 'PENDING' || one.user.login === user)).map(shown),
    ],
    'pulls/create-review': (repo, { repo: name, pull_number: on, commit_id: commit, body, comments }, user) => {
      const refused = (why: string): Answer => [
        422,
        { message: 'Unprocessable Entity', documentation_url: '', errors: [why] },
      ];
      const isInDiff = ({ path, line }) =>
        [...git(repo, 'diff', `${repo.issues[on - 1].base.ref}...${commit}`, '--', path).stdout.matchAll(HUNK)].some(
          ([, from, length = 1]) => line >= Number(from) && line < Number(from) + Number(length),
        );
      if (repo.reviews.some((one) => one.on === on && one.state === 'PENDING' && one.user.login === user))
        return refused('User can only have one pending review per pull request');
      if ([{ body }, ...comments].some((one) => one.body.length > MAX_BODY)) return refused('Body is too long');
      if (!comments.every(isInDiff)) return refused('Line could not be resolved');
      const review = written(name, user, body, { on, state: 'COMMENTED' });
      repo.reviews.push(review);
      for (const { path, line, body } of comments)
        addLine(name, user, body, { on, at: `${path}:${line}`, pull_request_review_id: review.id });
      return [200, shown(review)];
    },
    'pulls/list-review-comments': (repo, { pull_number: number }, user) => [
      200,
      repo.comments
        .filter((one) => one.on === number && one.at && (!isDraft(repo, one) || one.user.login === user))
        .map(shown),
    ],
    'pulls/create-reply-for-review-comment': (repo, { repo: name, comment_id: id, body }, user) => {
      const first = repo.comments.find((one) => one.id === id && one.at && !one.in_reply_to_id);
      const hasDraft = repo.reviews.some((one) => one.state === 'PENDING' && one.user.login === user);
      if (!first || hasDraft) return [404, { message: 'Not Found' }];
      return [201, shown(addLine(name, user, body, { on: first.on, at: first.at, in_reply_to_id: id }))];
    },
    'checks/list-for-ref': ({ jobs }, { ref }) => [200, jobs.filter((job) => job.head_sha === ref).map(shown)],
    'repos/list-commit-statuses-for-ref': ({ statuses }, { ref }) => [
      200,
      statuses
        .filter(({ on }) => on === ref)
        .map(shown)
        .reverse(),
    ],
    'actions/download-job-logs-for-workflow-run': (_, { repo, job_id: id }) => [
      302,
      undefined,
      { location: `${publicUrl}/logs/${repo}/${id}` },
    ],
  };

  function isDraft({ reviews }: Repo, comment: any): boolean {
    return reviews.some(({ id, state }) => id === comment.pull_request_review_id && state === 'PENDING');
  }

  function rest(method: string, url: URL, body: unknown, user: User): Answer {
    const { operation, given } = openApi.checkRequest(method, url, body);
    if (operation.operationId === 'users/get-authenticated') return [200, { login: user }];
    const repo = repos.get(given.repo);
    if (!repo) return [404, { message: 'Not Found' }];
    const [status, facts, headers = {}] = operations[operation.operationId]!(repo, given, user);
    if (!Array.isArray(facts)) return [status, openApi.answer(operation, status, facts), headers];
    const { page = 1 } = given;
    const items = facts.slice((page - 1) * PAGE, page * PAGE);
    url.searchParams.set('page', String(page + 1));
    const link = page * PAGE < facts.length ? { link: `<${url.href}>; rel="next"` } : undefined;
    const list = operation.operationId.startsWith('checks/') ? { total_count: facts.length, check_runs: items } : items;
    return [status, openApi.answer(operation, status, list), link];
  }

  async function graph({ query, variables }): Promise<Answer> {
    const connection = (nodes: unknown[]) => (asked: { first: number; after?: string }) => {
      if (!(asked.first >= 1 && asked.first <= 100)) throw new Error('`first` must be from 1 to 100');
      const [from, to] = [Number(asked.after ?? 0), Number(asked.after ?? 0) + Math.min(asked.first, PAGE)];
      return { nodes: nodes.slice(from, to), pageInfo: { hasNextPage: to < nodes.length, endCursor: String(to) } };
    };
    const threads = (name: string, number: number) =>
      repos
        .get(name)!
        .comments.filter(({ on, at, in_reply_to_id }) => on === number && at && !in_reply_to_id)
        .map(({ id, resolved = false }) => ({
          isResolved: resolved,
          comments: connection([{ fullDatabaseId: `${id}` }]),
        }));
    const repository = ({ name }) => ({
      pullRequest: ({ number }) => ({ reviewThreads: connection(threads(name, number)) }),
    });
    const result = await graphql({ schema, source: query, variableValues: variables, rootValue: { repository } });
    if (result.errors) throw new Error(result.errors.join());
    return [200, result];
  }

  async function api(request: IncomingMessage, user: User | undefined): Promise<Answer> {
    const body = JSON.parse((await text(request)) || 'null');
    if (!request.headers['user-agent']) throw new Error('A request has no User-Agent.');
    if (!user)
      return request.headers.authorization ? [401, { message: 'Bad credentials' }] : [404, { message: 'Not Found' }];
    if (Date.now() >= rate.reset * 1000) renewRate(RATE.requests);
    const limits = {
      'x-ratelimit-remaining': `${Math.max(0, rate.remaining - 1)}`,
      'x-ratelimit-reset': `${rate.reset}`,
    };
    if (rate.remaining-- <= 0) {
      if (rate.refused) throw new Error('A client went on after it was told of the rate limit.');
      rate.refused = true;
      return [403, { message: 'API rate limit exceeded' }, limits];
    }
    const url = new URL(request.url!, publicUrl);
    const [status, facts, headers] =
      url.pathname === '/graphql' ? await graph(body) : rest(request.method!, url, body, user);
    return [status, facts, { ...limits, ...headers }];
  }

  function renewRate(remaining: number): void {
    Object.assign(rate, { remaining, reset: Math.ceil((Date.now() + RATE.windowMs) / 1000), refused: false });
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const [scheme, secret = ''] = request.headers.authorization?.split(' ') ?? [];
    const token = scheme === 'Basic' ? Buffer.from(secret, 'base64').toString().split(':')[1] : secret;
    const user = (Object.keys(TOKENS) as User[]).find((name) => TOKENS[name] === token);
    const [, first, name, id] = request.url!.split('/');
    if (first === 'logs') return response.end(repos.get(name!)!.jobs.find((job) => job.id === Number(id)).at);
    if (first === 'rev') {
      if (!user) return response.writeHead(401, { 'www-authenticate': 'Basic realm="GitHub"' }).end();
      if (user === 'eve' && request.url!.includes('receive-pack')) return response.writeHead(403).end();
      return serveGit(root, request, response);
    }
    const [status, facts, headers] = await api(request, user).catch((error: Error): Answer => {
      faults.push(error.message);
      return [400, { message: error.message }];
    });
    response.writeHead(status, { 'content-type': 'application/json; charset=utf-8', ...headers });
    return response.end(JSON.stringify(facts));
  }

  async function create(name: string): Promise<Pages> {
    const dir = join(root, 'rev', `${name}.git`);
    execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', dir]);
    const repo: Repo = { dir, issues: [], comments: [], reviews: [], statuses: [], jobs: [] };
    repos.set(name, repo);
    const latest = () => repo.issues.findLast(({ head }) => head);
    const comment = (on: number, user: User, body: string) =>
      operations['issues/create-comment']!(repo, { repo: name, issue_number: on, body }, user)[1].id;
    return {
      async openIssue(title, body, comments) {
        const number = repo.issues.length + 1;
        const url = `${publicUrl}/rev/${name}/issues/${number}`;
        repo.issues.push(written(name, 'eve', body, { number, title, html_url: url }));
        for (const [user, words] of comments) comment(number, user, words);
        return url;
      },
      pulls: async () =>
        repo.issues
          .filter(({ head }) => head)
          .map(({ title, body, head, base, draft }) => ({ title, body, draft, branch: head.ref, base: base.ref })),
      setBody: async (body) => void (latest().body = body),
      comment: async (user, body) => comment(latest().number, user, body),
      edit: async (id, body) => void (repo.comments.find((one) => one.id === id).body = body),
      remove: async (id) => void (repo.comments = repo.comments.filter((one) => one.id !== id)),
      async review(user, { body = '', lines = {}, draft }) {
        const review = written(name, user, body, { on: latest().number, state: draft ? 'PENDING' : 'COMMENTED' });
        repo.reviews.push(review);
        for (const [at, words] of Object.entries(lines)) {
          const first = repo.comments.find((one) => one.at === at && one.on === latest().number);
          addLine(name, user, words, {
            on: latest().number,
            at,
            pull_request_review_id: review.id,
            in_reply_to_id: first?.id,
          });
        }
      },
      posted: async () =>
        repo.comments
          .filter((one) => one.on === latest().number && !isDraft(repo, one))
          .map(({ id, user, body, at }) => ({ id, user: user.login, body, at })),
      setStatus: async (on, context, state, description) =>
        void repo.statuses.push({ on, context, state, description }),
      async protect(pattern) {
        const refuse = 'echo "error: GH006: Protected branch update failed for $1." >&2; exit 1';
        writeFiles(dir, { 'hooks/update': `#!/bin/sh\ncase "$1" in refs/heads/${pattern}) ${refuse};; esac\n` });
      },
      async merge() {
        const pull = latest();
        for (const side of [pull.head, pull.base]) side.sha = tip(repo, side.ref);
        const { status, stdout } = merged(repo, pull);
        if (status !== 0) throw new Error('The pull request conflicts.');
        const commit = git(repo, 'commit-tree', stdout.trim(), '-p', pull.base.ref, '-p', pull.head.ref, '-m', 'Merge');
        git(repo, 'update-ref', `refs/heads/${pull.base.ref}`, commit.stdout.trim());
        Object.assign(pull, { state: 'closed', merged_at: new Date().toISOString() });
      },
      close: async () => void (latest().state = 'closed'),
    };
  }

  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    ...{ port: (server.address() as AddressInfo).port, apiPath: '', tokens: TOKENS, create, faults },
    spendRate: () => renewRate(0),
    resolve: (name, at) => void (repos.get(name)!.comments.find((one) => one.at === at).resolved = true),
    failJob(repo, commit, name, log) {
      const facts = { name, head_sha: commit, conclusion: 'failure', app: { slug: 'github-actions' } };
      repos.get(repo)!.jobs.push({ id: ++lastId, ...facts, at: log });
    },
    async stop() {
      server.close().closeAllConnections();
      rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}
