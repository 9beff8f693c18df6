import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { loadConfig } from '../../infra/config';
import { Home } from '../../infra/home';
import { selectedTemporal } from '../../infra/stack/servers';
import { needs } from '../support/needs';

const root = join(__dirname, '../..');
const deploy = join(root, 'infra/deploy');

function composeConfig(env: Record<string, string>) {
  const options = { cwd: deploy, encoding: 'utf8', env: { PATH: process.env.PATH, ...env } } as const;
  return spawnSync('docker-compose', ['config', '--format=json'], options);
}

needs('docker-compose').describe('the Compose file', () => {
  let services: Record<string, any>;
  const passwords = {
    POSTGRES_PASSWORD: 'owners',
    TEMPORAL_DB_PASSWORD: 'temporals',
    SERVER_DB_PASSWORD: 'servers',
    WORKER_DB_PASSWORD: 'workers',
  };
  beforeAll(() => void ({ services } = JSON.parse(composeConfig(passwords).stdout)));

  test.each(Object.keys(passwords))('has no default for %s', (name) => {
    expect(composeConfig({ ...passwords, [name]: '' }).stderr).toContain(`set ${name}`);
  });

  test("gives the owner's password to no service that stays up, but Postgres", () => {
    const holders = Object.keys(services).filter((name) => JSON.stringify(services[name]).includes('owners'));
    expect(holders.filter((name) => services[name].restart)).toEqual(['postgres']);
  });

  test('publishes ports on loopback only', () => {
    const hosts = Object.values(services).flatMap(({ ports = [] }) => ports.map((port: any) => port.host_ip));
    expect(new Set(hosts)).toEqual(new Set(['127.0.0.1']));
  });

  test('gives the server and the workers separate homes, their own roles and the shared servers', async () => {
    const logins = {
      server: 'septet_server:servers',
      'worker-1': 'septet_worker:workers',
      'worker-2': 'septet_worker:workers',
    };
    expect(new Set(Object.keys(logins).map((name) => services[name].volumes[0].source)).size).toBe(3);
    for (const [name, login] of Object.entries(logins)) {
      const { build, environment, configs } = services[name];
      expect(existsSync(join(build.context, build.dockerfile))).toBe(true);
      expect(configs.map(({ source }) => source)).toEqual(['septet', 'git']);
      expect(environment.SEPTET_DATABASE_URL).toBe(`postgresql://${login}@postgres:5432/septet`);
      expect(await selectedTemporal(environment)).toMatchObject({ address: 'temporal:7233', namespace: 'septet' });
    }
  });

  test.each(['schema', 'namespace'])('has a %s job that the shell can parse', (name) => {
    expect(spawnSync('sh', ['-n'], { input: services[name].command[0].replaceAll('$$', '$') }).status).toBe(0);
  });
});

test("the workers' configuration is valid, and never lets commands run unconfined", () => {
  const config = loadConfig({ file: join(deploy, 'config.yaml'), home: new Home(deploy), env: {} });
  expect(config).toMatchObject({ fleet: 'compose', sandbox: { mode: 'required' } });
});

test('git gives the token in keys.env to its own forge, and to no other host', () => {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_GLOBAL: join(deploy, 'gitconfig'),
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GH_TOKEN: 'chosen',
  };
  // This only asks the helpers, and connects to nothing.
  const loginAt = (url: string) =>
    spawnSync('git', ['credential', 'fill'], { env, input: `url=${url}\n`, encoding: 'utf8' }).stdout;
  expect(loginAt('https://github.com/shop/cart')).toContain('password=chosen');
  expect(loginAt('https://git.example.com/shop/cart')).toBe('');
});

test("the image's build context holds every folder that is compiled", () => {
  const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
  const rules = readFileSync(join(deploy, 'Dockerfile.dockerignore'), 'utf8').split('\n');
  expect(rules).toEqual(expect.arrayContaining(include.map((folder: string) => `!${folder}`)));
});
