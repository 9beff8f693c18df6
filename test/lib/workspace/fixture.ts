import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, realpathSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config } from '../../../domain/config';
import { inspectSource } from '../../../infra/git';
import { Home } from '../../../infra/home';
import type { WorkArea, Workspace, WorkspaceOptions } from '../../../lib/workspace/types';
import { openWorkArea, removeWorkArea, type WorkAreaOptions } from '../../../lib/workspace/work-area';
import { makeRepo, writeFiles, type Files, type TestRepo } from '../../support/repo';

const folders: string[] = [];
const areas: string[] = [];

afterEach(() => jest.restoreAllMocks());
afterAll(async () => {
  for (const dir of [...areas, ...folders]) await removeWorkArea(dir);
});

export function folder(): string {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), 'septet 작업-'))));
  return folders.at(-1)!;
}

export function repoWith(files?: Files): TestRepo {
  return makeRepo(files, folder());
}

export async function optionsFor(source: string, config: object = {}, env = {}): Promise<WorkAreaOptions> {
  const home = new Home(folder());
  const { dirty, ...found } = await inspectSource(source);
  areas.push(home.runDir('run'));
  return { ...found, dir: home.runDir('run'), config: Config.parse(config), env, home };
}

export async function areaOf(source: string, config?: object, env?: object): Promise<WorkArea> {
  return openWorkArea(await optionsFor(source, config, env));
}

export function workspaceOf(area: WorkArea, options: Partial<WorkspaceOptions> = {}): Promise<Workspace> {
  return area.openWorkspace({ name: 'code', commit: area.base, commands: {}, epoch: 1, ...options });
}

export async function commitOf(workspace: Workspace, message = 'Work', hooks = false): Promise<string> {
  const outcome = await workspace.commit({ message, hooks });
  if ('rejected' in outcome) throw new Error(outcome.rejected);
  return outcome.commit;
}

export async function shell(workspace: Workspace, command: string): Promise<string> {
  const { output } = await (await workspace.sandbox()).run({ command, timeoutMs: 120_000 });
  return output.trim();
}

export async function refusalOf(workspace: Workspace, hooks = false): Promise<string | undefined> {
  const outcome = await workspace.commit({ message: 'Work', hooks });
  return 'rejected' in outcome ? outcome.rejected : undefined;
}

export function cloneOf(repo: TestRepo, ...options: string[]): TestRepo {
  const dir = folder();
  repo.git('clone', '--quiet', ...options, `file://${repo.dir}`, dir);
  return makeRepo(undefined, dir);
}

/** Gives the person these global git settings, and these variables, until the test's mocks are restored. */
export function personHas(settings: string, env: Record<string, string> = {}): void {
  const dir = folder();
  writeFiles(dir, { gitconfig: settings });
  const git = { GIT_CONFIG_GLOBAL: join(dir, 'gitconfig'), GIT_CONFIG_NOSYSTEM: '1' };
  jest.replaceProperty(process, 'env', { ...process.env, ...git, ...env });
}

/** Serves the repositories under `root` over git's own protocol, on loopback. Returns their URL. */
export async function serveRepositories(root: string): Promise<string> {
  const server = createServer({ pauseOnConnect: true }, (socket) => {
    const args = ['daemon', '--inetd', '--export-all', '--log-destination=none', `--base-path=${root}`];
    spawn('git', args, { stdio: [socket, socket, 'ignore'] }).on('exit', () => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `git://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
