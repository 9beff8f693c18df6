import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import type { SandboxSpec } from '../../../lib/sandbox/types';
import { needs } from '../../support/needs';
import { Sandboxes } from '../../support/sandbox';

// Jest's process.env is a copy, which the real homedir does not read.
jest.mock('node:os', () => ({ ...jest.requireActual('node:os'), homedir: () => process.env.HOME }));

const sandboxes = new Sandboxes();
const servers: Server[] = [];
const realEnv = { ...process.env };
afterEach(async () => {
  process.env = { ...realEnv };
  for (const server of servers.splice(0)) server.close();
  await sandboxes.clear();
});

function put(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode: 0o755 });
  return path;
}

async function shellIn(spec: SandboxSpec) {
  const sandbox = await sandboxes.open(spec);
  return (command: string) => sandbox.run({ command, timeoutMs: 120_000 });
}

async function serve(address: { port: number; host: string } | { path: string }): Promise<AddressInfo> {
  const server = createServer((client) => client.on('error', () => {}).end('reached')).listen(address);
  servers.push(server);
  await once(server, 'listening');
  return server.address() as AddressInfo;
}

test.each(['auto', 'off'] as const)('with mode %s the environment holds no key', async (mode) => {
  Object.assign(process.env, {
    OPENAI_API_KEY: 'made-up-key',
    UNHEARD_OF: 'made-up-key',
    PIP_INDEX_URL: 'https://me:made-up-key@registry.test/simple',
  });
  const { output } = await (await shellIn(sandboxes.spec({ mode })))('env');
  expect(output).not.toContain('made-up-key');
  expect(output).toContain('PIP_INDEX_URL=https://registry.test/simple');
});

needs('bwrap').describe('a sandboxed command', () => {
  const confined = (overrides: Partial<SandboxSpec> = {}) => sandboxes.spec({ mode: 'required', ...overrides });

  test("runs the home's toolchains with their settings, and reads none of its credentials", async () => {
    const home = (process.env.HOME = sandboxes.folder());
    const tool = put(join(home, '.nvm/versions/node/v1/bin/tool'), '#!/bin/sh\necho tool works');
    const custom = put(join(home, 'custom/bin/custom'), '#!/bin/sh\ncat "${0%/*}/../lib/data"');
    put(join(home, 'custom/lib/data'), 'custom works\n');
    put(join(home, '.cargo/bin/cargo'), '');
    process.env.PATH = `${dirname(tool)}:${home}/.cargo/bin:${home}/.local/bin:${home}:${process.env.PATH}`;
    const keys = ['.ssh/id', '.cargo/credentials.toml', '.local/share/keyrings/login', '.septet/config.yaml', 'notes'];
    for (const path of keys) put(join(home, path), 'made-up-key');
    put(
      join(home, '.npmrc'),
      `registry=https://registry.test/\n//a.test/:_authToken=made-up-key\n//b.test/:_authToken=\${NPM_TOKEN}\ncafile=${put(join(home, 'ca.pem'), 'company ca')}\n`,
    );
    put(join(home, '.config/pip/pip.conf'), '[global]\nindex-url = https://__token__:made-up-key@pip.test/simple\n');
    put(join(home, '.cargo/config.toml'), '[registries]\nown = { index = "x", token = "made-up-key" }\n');
    put(join(home, '.yarnrc'), '"//a.test/:_authToken" "made-up-key"\n');
    put(
      join(home, '.config/mise/config.toml'),
      '[env]\nOPENAI_API_KEY = "made-up-key"\nGH_PAT = "made-up-key"\n[tools]\nnode = "22"\n',
    );
    put(join(home, '.m2/settings.xml'), '<mirror>maven.test</mirror><password>\nmade-up-key</password>');

    const shell = await shellIn(confined({ searchPaths: [dirname(custom)] }));
    expect((await shell(`tool; ${custom}`)).output).toBe('tool works\ncustom works\n');
    const { output } = await shell('find ~ -type f -exec cat {} +');
    expect(output).not.toContain('made-up-key');
    for (const kept of [
      'https://registry.test/',
      '${NPM_TOKEN}',
      'https://pip.test/simple',
      'maven.test',
      'company ca',
      'node = "22"',
    ]) {
      expect(output).toContain(kept);
    }
    expect((await shell(`echo >> ${tool}`)).exitCode).not.toBe(0);
  });

  test("writes its workspace and caches only, and not git's metadata", async () => {
    const [outside, cache, shown] = [sandboxes.folder(), sandboxes.folder(), sandboxes.folder()];
    const spec = confined({ writable: [cache], readable: [shown] });
    const config = put(join(spec.dir, '.git/config'), 'original');
    const shell = await shellIn(spec);
    expect((await shell(`touch mine ${cache}/mine /tmp/mine ~/mine`)).exitCode).toBe(0);
    for (const command of [
      'echo x > .git/config',
      'touch .git/new',
      'mv .git moved',
      'rm -rf .git',
      `touch ${shown}/x`,
    ]) {
      expect([command, (await shell(command)).exitCode]).toEqual([command, 1]);
    }
    await shell(`mkdir -p ${outside}; touch ${outside}/x ../x`);
    expect([join(spec.dir, 'mine'), join(cache, 'mine')].filter(existsSync)).toHaveLength(2);
    expect([join(outside, 'x'), join(spec.dir, '../x')].filter(existsSync)).toEqual([]);
    expect(readFileSync(config, 'utf8')).toBe('original');
  });

  test('sees neither hidden paths nor its own records, even under a path that it may read', async () => {
    const root = sandboxes.folder();
    put(join(root, 'septet/config.yaml'), '');
    put(join(root, 'plain'), '');
    const dir = dirname(put(join(root, 'septet/runs/work/file'), ''));
    const shell = await shellIn(
      confined({ dir, stateDir: join(root, 'state'), readable: [root], hidden: [join(root, 'septet')] }),
    );
    expect((await shell(`cd ${root}; find . ! -type d | sort`)).output).toBe('./plain\n./septet/runs/work/file\n');
    expect((await shell('cat /proc/[0-9]*/comm')).output).not.toContain('septet');
  });

  test('is refused a workspace that is the whole file system', async () => {
    await expect(sandboxes.open(confined({ dir: '/' }))).rejects.toThrow('project folder');
  });

  test('gains nothing from a folder of its PATH that is a link out of the workspace', async () => {
    const outside = dirname(put(join(sandboxes.folder(), 'file'), 'private'));
    const spec = confined();
    symlinkSync(outside, join(spec.dir, 'bin'));
    const shell = await shellIn({ ...spec, env: { PATH: `${spec.dir}/bin:${process.env.PATH}` } });
    expect((await shell('cat bin/file')).exitCode).toBe(1);
  });

  test('starts where .git is a link out of the workspace, and gains nothing from it', async () => {
    const file = put(join(sandboxes.folder(), 'file'), 'private');
    const spec = confined();
    symlinkSync(dirname(file), join(spec.dir, '.git'));
    expect((await (await shellIn(spec))(`cat ${file} .git/file`)).output).not.toContain('private');
  });

  test("reaches a server on the host's loopback only with the host's network, and its sockets never", async () => {
    const { port } = await serve({ port: 0, host: '127.0.0.1' });
    const path = join(sandboxes.folder(), 'agent.sock');
    await serve({ path });
    const [none, host] = await Promise.all([shellIn(confined()), shellIn(confined({ network: 'host' }))]);
    expect((await none(`cat </dev/tcp/127.0.0.1/${port}`)).output).toContain('refused');
    expect((await host(`cat </dev/tcp/127.0.0.1/${port}`)).output).toBe('reached');
    expect((await host(`test -e ${path}`)).exitCode).toBe(1);
  });

  test("in setup reaches the operator's registry on the loopback and no other port, and is told what it was refused", async () => {
    const [registry, other] = [
      await serve({ port: 0, host: '127.0.0.1' }),
      await serve({ port: 0, host: '127.0.0.1' }),
    ];
    const env = {
      npm_config_registry: `http://127.0.0.1:${registry.port}/`,
      API_URL: `http://127.0.0.1:${other.port}/`,
    };
    const shell = await shellIn(confined({ network: 'setup', env }));
    expect(await shell(`cat </dev/tcp/127.0.0.1/${registry.port}`)).toMatchObject({ output: 'reached', exitCode: 0 });
    expect((await shell(`cat </dev/tcp/127.0.0.1/${other.port}`)).output).toContain('refused');
    expect((await shell(`$GIT_PROXY_COMMAND 127.0.0.1 ${registry.port}`)).output).toBe('reached');
    const { output, refused } = await shell(`$GIT_PROXY_COMMAND 127.0.0.1 ${other.port}`);
    expect([output, refused]).toEqual([
      `\n[Septet refused 127.0.0.1:${other.port}: 127.0.0.1 is this machine.]`,
      undefined,
    ]);
    expect(await shell('$GIT_PROXY_COMMAND cdn.test 443 || true')).toMatchObject({
      output: expect.stringContaining('adds cdn.test to hosts'),
      refused: ['cdn.test'],
    });
  });

  test('does not get a supervisor that was started unconfined', async () => {
    const spec = sandboxes.spec({ mode: 'off' });
    await (
      await shellIn(spec)
    )('true');
    expect((await sandboxes.open({ ...spec, mode: 'required', epoch: 2 })).confined).toBe(true);
  });

  needs('python3', 'cargo', 'go', 'mvn').test("runs this machine's toolchains", async () => {
    const command = 'node -v && npm -v && python3 -V && cargo -V && go version && mvn -v 2>&1 | grep "^Java version"';
    const { output } = await (await shellIn(confined()))(command);
    expect(output).toBe(execFileSync('bash', ['-c', command], { cwd: sandboxes.folder(), encoding: 'utf8' }));
  });
});
