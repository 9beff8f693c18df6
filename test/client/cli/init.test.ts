import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Config } from '../../../domain/config';
import { loadConfig } from '../../../infra/config';
import { builtFile } from '../../../infra/stack/build';
import { needs } from '../../support/needs';
import { makeRepo, writeFiles } from '../../support/repo';
import { createHome, type TestHome } from '../../support/stack';

let place: TestHome;
beforeEach(() => (place = createHome({ name: 'mon dossier 홈' })));
afterEach(() => place.stop());

const ROUTER = { OPENROUTER_API_KEY: 'sk-or-secret' };
const ONE_LAB = { OPENAI_API_KEY: 'sk-secret' };
const written = (): string => readFileSync(place.home.configFile, 'utf8');
const loaded = (): Config => loadConfig({ home: place.home, env: {} });

test('one OpenRouter key fills seven seats from seven labs, and the key is stored nowhere', async () => {
  const { code, stdout } = await place.septet(['init'], { env: ROUTER });
  expect(code).toBe(0);
  expect(stdout).toContain(`Wrote ${place.home.configFile}`);
  const { seats, models } = loaded();
  expect(new Set(Object.values(seats)).size).toBe(7);
  for (const name of Object.values(seats)) expect(models[name]?.standby).not.toEqual([]);
  expect(Object.values(models).filter(({ model }) => !model.includes('*'))).toEqual([]);
  expect(stdout).toMatch(/anthropic\/claude-sonnet-\d/);
  expect(stdout + written()).not.toContain('secret');
});

test("the repository's gate is shown, and stays a comment whatever it holds", async () => {
  const repo = makeRepo(
    { 'septet.yaml': 'gate:\n  test: "make check\\nnotify: x\\e[2J"' },
    join(place.home.dir, 'a\nfleet: x'),
  );
  const { stdout } = await place.septet(['init'], { env: ROUTER, cwd: repo.dir });
  expect(stdout).toContain('make check');
  expect(stdout).not.toContain('\x1b');
  expect(written()).toMatch(/^# +test: .*make check/m);
  expect(loaded()).toEqual({ ...Config.parse({}), models: expect.anything(), seats: expect.anything() });
  expect(repo.git('status', '--porcelain')).toBe('');
});

test('with --json and --config it prints only JSON, with the detected gate', async () => {
  const repo = makeRepo({ 'go.mod': 'module a\n', 'a_test.go': 'package a\n' }, join(place.home.dir, 'repo'));
  const file = join(place.home.dir, 'new', 'team.yaml');
  const { stdout } = await place.septet(['init', '--json', '--config', file], { env: ROUTER, cwd: repo.dir });
  expect(JSON.parse(stdout)).toMatchObject({ file, gate: { commands: { test: expect.stringContaining('go test') } } });
  expect([existsSync(file), existsSync(place.home.configFile)]).toEqual([true, false]);
});

test('a file is replaced only with --force, and then kept', async () => {
  writeFiles(place.home.dir, { 'config.yaml': 'mine: [' });
  expect(await place.septet(['init'], { env: ROUTER })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--force'),
  });
  expect(written()).toBe('mine: [');
  for (const copy of ['config.yaml.1.bak', 'config.yaml.2.bak']) {
    expect((await place.septet(['init', '--force'], { env: ROUTER })).stdout).toContain(copy);
  }
  expect(readFileSync(`${place.home.configFile}.1.bak`, 'utf8')).toBe('mine: [');
});

test.each([
  [[], {}, /No provider key.*OPENROUTER_API_KEY/],
  [[], ONE_LAB, /reach 1 lab .*\n {2}model .*\n {2}seat .*--independence model/s],
  [['--independence', 'lab'], ONE_LAB, /needs 3 labs/],
  [['--independence', 'none'], ROUTER, /one of lab, model, seat/],
])('%j with %j and no terminal writes nothing, and says why', async (flags, env, message) => {
  expect(await place.septet(['init', ...flags], { env })).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(existsSync(place.home.configFile)).toBe(false);
});

test('level model takes three models of one lab', async () => {
  expect((await place.septet(['init', '--independence', 'model'], { env: ONE_LAB })).stdout).toContain(
    'Independence is "model"',
  );
  expect(Object.values(loaded().models).map(({ provider }) => provider)).toEqual(['openai', 'openai', 'openai']);
});

needs('python3').test('in a terminal it asks until it gets a level', async () => {
  const inTerminal = 'import pty, sys; pty.spawn(sys.argv[1:])';
  const child = spawn('python3', ['-c', inTerminal, process.execPath, builtFile('client/cli/main.js'), 'init'], {
    cwd: '/',
    env: { ...place.env, ...ONE_LAB },
  });
  const answers = ['lab\r', 'Seat\r'];
  child.stdout.on('data', (text) => String(text).includes('Enter to stop') && child.stdin.write(answers.shift() ?? ''));
  await once(child, 'close');
  expect(loaded().independence).toBe('seat');
});
