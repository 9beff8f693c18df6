// A forge behind a loopback proxy, through which a test sees each request, and can fail it or withhold its answer.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import type { Forges } from '../../../domain/forge/address';
import { needs } from '../needs';
import type { TestRepo } from '../repo';
import { startGitea } from './gitea';
import { startGitHub, type StandIn } from './github';
import type { Pages, Server } from './types';

export type ForgeType = 'gitea' | 'github';

/** Returns true if it has seen to the request. `pass` sends it on, and resolves when the forge has answered. */
export type Interceptor = (
  line: string,
  exchange: { response: ServerResponse; pass(): Promise<IncomingMessage> },
) => unknown;

export interface Hosted extends Pages {
  name: string;
  url: string;
  /** Runs git in a repository, with rev's login. It must not block, since this process serves it. */
  git(repo: TestRepo, ...args: string[]): Promise<string>;
}

export interface TestForge {
  url: string;
  server: Server & Partial<StandIn>;
  config: { forges: Forges };
  env: { TEST_FORGE_LOGIN: string };
  /** Each as METHOD PATH. */
  requests: string[];
  intercept?: Interceptor;
  /** Puts the repository's main branch on the forge, which becomes its origin. */
  host(repo: TestRepo): Promise<Hosted>;
  stop(): Promise<void>;
}

export async function startForge(type: ForgeType): Promise<TestForge> {
  const proxy = createServer(async (request, response) => {
    const { method, url: path, headers } = request;
    const pass = async (): Promise<IncomingMessage> => {
      const sent = request.pipe(forward({ host: '127.0.0.1', port: server.port, method, path, headers }));
      return (await once(sent, 'response'))[0];
    };
    forge.requests.push(`${method} ${path}`);
    try {
      if (await forge.intercept?.(`${method} ${path}`, { response, pass })) return;
      const answer = await pass();
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
    } catch {
      response.destroy();
    }
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const url = `http://${host}`;
  const server = await (type === 'gitea' ? startGitea : startGitHub)(url);
  const login = `http.extraHeader=Authorization: Basic ${btoa(`rev:${server.tokens.rev}`)}`;
  const git: Hosted['git'] = async ({ dir }, ...args) => {
    const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
    return (await promisify(execFile)('git', ['-c', login, ...args], { cwd: dir, env })).stdout.trim();
  };
  let repos = 0;

  const forge: TestForge = {
    ...{ url, server, requests: [] },
    config: { forges: { [host]: { type, tokenEnv: 'TEST_FORGE_LOGIN', apiUrl: url + server.apiPath } } },
    env: { TEST_FORGE_LOGIN: server.tokens.ana },
    async host(repo) {
      const name = `shop${++repos}`;
      const pages = await server.create(name);
      repo.git('remote', 'add', 'origin', `${url}/rev/${name}.git`);
      await git(repo, 'push', '--quiet', '--set-upstream', 'origin', 'main');
      await pages.filled?.();
      return { ...pages, name, url: `${url}/rev/${name}`, git };
    },
    async stop() {
      proxy.close().closeAllConnections();
      await server.stop();
    },
  };
  return forge;
}

/** The same tests for each forge. The stand-in must have found nothing wrong in any of them. */
export function describeForges(define: (forge: () => TestForge, type: ForgeType) => void, slow?: ForgeType): void {
  for (const type of ['gitea', 'github'] as const) {
    (type === 'gitea' ? needs('gitea').describe : describe)(type === slow ? `slow: ${type}` : type, () => {
      let forge: TestForge;
      beforeAll(async () => void (forge = await startForge(type)));
      afterAll(() => forge?.stop());
      afterEach(() => {
        forge.intercept = undefined;
        expect(forge.server.faults?.splice(0) ?? []).toEqual([]);
      });
      define(() => forge, type);
    });
  }
}
