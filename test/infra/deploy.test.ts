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
  beforeAll(() => {
    ({ services } = JSON.parse(composeConfig({ POSTGRES_PASSWORD: 'chosen', SEPTET_REPOS: root }).stdout));
  });

  test('has no default password', () => {
    expect(composeConfig({ SEPTET_REPOS: root }).stderr).toContain('set POSTGRES_PASSWORD');
  });

  test('publishes ports on loopback only', () => {
    const hosts = Object.values(services).flatMap(({ ports = [] }) => ports.map((port: any) => port.host_ip));
    expect(new Set(hosts)).toEqual(new Set(['127.0.0.1']));
  });

  test('gives the workers separate homes and the shared servers', async () => {
    const workers = Object.values(services).filter(({ build }) => build);
    expect(workers.map(({ volumes }) => volumes[0].source)).toEqual(['home-1', 'home-2']);
    for (const { build, environment } of workers) {
      expect(existsSync(join(build.context, build.dockerfile))).toBe(true);
      expect(environment.SEPTET_DATABASE_URL).toBe('postgresql://septet:chosen@postgres:5432/septet');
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

test("the image's build context holds every folder that is compiled", () => {
  const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'));
  const rules = readFileSync(join(deploy, 'Dockerfile.dockerignore'), 'utf8').split('\n');
  expect(rules).toEqual(expect.arrayContaining(include.map((folder: string) => `!${folder}`)));
});
