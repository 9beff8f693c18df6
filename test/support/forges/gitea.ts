// A real Gitea, which reaches for nothing beyond loopback.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, copyFileSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort } from '../../../infra/stack/ports';
import { which } from '../needs';
import { until } from '../until';
import type { Pages, Posted, Server, User } from './types';

const NOBODY = 65534;

export async function startGitea(publicUrl: string): Promise<Server> {
  const dir = mkdtempSync(join(tmpdir(), 'septet-gitea-'));
  const port = await freePort();
  // Like Postgres, it does not run as root.
  const ids = process.getuid!() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  const account = ids ? 'nobody' : userInfo().username;
  const settings = {
    server: `HTTP_ADDR = 127.0.0.1\nHTTP_PORT = ${port}\nROOT_URL = ${publicUrl}/\nDISABLE_SSH = true\nOFFLINE_MODE = true`,
    database: 'DB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000',
    security: 'INSTALL_LOCK = true\nPASSWORD_HASH_ALGO = pbkdf2_v1',
    api: 'MAX_RESPONSE_ITEMS = 2',
    picture: 'DISABLE_GRAVATAR = true\nENABLE_FEDERATED_AVATAR = false',
    'cron.update_checker': 'ENABLED = false',
    indexer: 'ISSUE_INDEXER_TYPE = db',
    actions: 'ENABLED = false',
    log: 'LEVEL = Error',
  };
  const ini = join(dir, 'app.ini');
  const sections = Object.entries(settings).map(([name, lines]) => `[${name}]\n${lines}\n`);
  writeFileSync(ini, [`RUN_USER = ${account}\nWORK_PATH = ${dir}\n`, ...sections].join('\n'));
  if (ids) for (const path of [dir, ini]) chownSync(path, NOBODY, NOBODY);

  // Root's home, where the program may lie, is closed to that user.
  const program = ids ? join(dir, 'gitea') : which('gitea')!;
  if (ids) copyFileSync(which('gitea')!, program);
  const options = { ...ids, cwd: dir, env: { PATH: process.env.PATH, HOME: dir, USER: account } };
  const gitea = (line: string) => promisify(execFile)(program, ['-c', ini, ...line.split(' ')], options);
  await gitea('migrate');
  const tokens = {} as Server['tokens'];
  for (const user of ['rev', 'ana', 'eve'] as const) {
    const login = `--username ${user} --email ${user}@example.invalid --random-password --must-change-password=false`;
    tokens[user] = /[\da-f]{40}/.exec((await gitea(`admin user create ${login} --access-token`)).stdout)![0];
  }
  const server = spawn(program, ['-c', ini, 'web'], { ...options, stdio: 'ignore' });
  const ended = once(server, 'exit');
  const api = `http://127.0.0.1:${port}/api/v1`;
  await until(async () => server.exitCode !== null || (await fetch(`${api}/version`).catch(() => undefined))?.ok);

  async function call(user: User, method: string, path: string, body?: object): Promise<any> {
    const headers = { authorization: `token ${tokens[user]}`, 'content-type': 'application/json' };
    const response = await fetch(api + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  async function all(path: string, page = 1): Promise<any[]> {
    const items = await call('rev', 'GET', `${path}page=${page}`);
    return items.length > 0 ? [...items, ...(await all(path, page + 1))] : [];
  }

  async function create(name: string): Promise<Pages> {
    const repo = `/repos/rev/${name}`;
    await call('rev', 'POST', '/user/repos', { name, default_branch: 'main', private: true });
    await call('rev', 'PUT', `${repo}/collaborators/ana`, { permission: 'write' });
    await call('rev', 'PUT', `${repo}/collaborators/eve`, { permission: 'read' });
    const pulls = async () => (await all(`${repo}/pulls?state=all&`)).sort((a, b) => a.number - b.number);
    const latest = async (kind: string) => `${repo}/${kind}/${(await pulls()).at(-1).number}`;
    return {
      filled: () => until(async () => !(await call('rev', 'GET', repo)).empty),
      async openIssue(title, body, comments) {
        const issue = await call('eve', 'POST', `${repo}/issues`, { title, body });
        for (const [user, body] of comments)
          await call(user, 'POST', `${repo}/issues/${issue.number}/comments`, { body });
        return issue.html_url;
      },
      pulls: async () =>
        (await pulls()).map(({ title, body, head, base, draft }) => ({
          ...{ title: title.replace(/^WIP: /, ''), body, draft },
          ...{ branch: head.label, base: base.ref },
        })),
      setBody: async (body) => call('rev', 'PATCH', await latest('pulls'), { body }),
      comment: async (user, body) => (await call(user, 'POST', `${await latest('issues')}/comments`, { body })).id,
      edit: (id, body) => call('rev', 'PATCH', `${repo}/issues/comments/${id}`, { body }),
      remove: (id) => call('rev', 'DELETE', `${repo}/issues/comments/${id}`),
      async review(user, { body, lines = {}, draft }) {
        const comments = Object.entries(lines).map(([at, body]) => {
          const [path, line] = at.split(':');
          return { path, new_position: Number(line), body };
        });
        const event = draft ? 'PENDING' : 'COMMENT';
        await call(user, 'POST', `${await latest('pulls')}/reviews`, { event, body, comments });
      },
      async posted() {
        const pull = await latest('pulls');
        const found = await call('rev', 'GET', `${await latest('issues')}/comments`);
        for (const { id } of await all(`${pull}/reviews?`)) {
          found.push(...(await call('rev', 'GET', `${pull}/reviews/${id}/comments`)));
        }
        const postedOf = ({ id, user, body, path, position }): Posted => ({
          ...{ id, user: user.login, body },
          at: path && `${path}:${position}`,
        });
        return found.map(postedOf).sort((a, b) => a.id - b.id);
      },
      setStatus: (commit, context, state, description) =>
        call('rev', 'POST', `${repo}/statuses/${commit}`, { context, state, description }),
      protect: (pattern) => call('rev', 'POST', `${repo}/branch_protections`, { rule_name: pattern }),
      async merge() {
        const pull = await latest('pulls');
        await until(async () => (await call('rev', 'GET', pull)).mergeable);
        await call('rev', 'POST', `${pull}/merge`, { Do: 'merge' });
      },
      close: async () => call('rev', 'PATCH', await latest('pulls'), { state: 'closed' }),
    };
  }

  async function stop(): Promise<void> {
    server.kill('SIGKILL');
    await ended;
    rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  }
  return { port, apiPath: '/api/v1', tokens, create, stop };
}
