import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Config, type Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import { formTeam } from '../../domain/models/team';
import { expandEnv, namedVariables } from '../../domain/variables';
import { loadConfig } from '../../infra/config';
import { Home } from '../../infra/home';

const EXAMPLE = readFileSync(join(__dirname, 'fixtures/config.yaml'), 'utf8');
const home = new Home(mkdtempSync(join(tmpdir(), 'septet 설정 ')));
const file = join(home.dir, 'mon équipe.yaml');
afterAll(() => rmSync(home.dir, { recursive: true }));

function load(content: string | Buffer, env: Env = {}): Config {
  writeFileSync(file, content);
  return loadConfig({ file, home, env });
}

test('a file that uses every section loads', () => {
  expect(load(EXAMPLE)).toMatchObject({
    models: { coder: { standby: ['spare'], slots: 4 }, spare: { price: { input: 0, output: 0 } } },
    seats: { code: 'coder' },
    gateway: { queueWait: 15_000, deadline: 1_500_000 },
    gate: { junit: 'reports/*.xml', services: ['postgres'] },
    repos: { '~/src/shop': { files: ['.env.test'], setupEnv: { NPM_TOKEN: '${env.NPM_TOKEN}' } } },
    notify: 'notify-send Septet "$SEPTET_MESSAGE"',
    toolsets: [{ type: 'shell' }, { type: 'background_jobs', recall: true }],
  });
});

test('a BOM, CRLF and CR change nothing', () => {
  const text = `# 팀 설정\n${EXAMPLE.replace(/^notify.*/m, 'notify: |\n  echo "완료"\n  echo café')}`;
  expect(load(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual(load(text));
  expect(load(text.replaceAll('\n', '\r'))).toEqual(load(text));
  expect(load(text).notify).toBe('echo "완료"\necho café\n');
});

test.each(['', '# nothing yet\n', '---\n', 'limits:\n  # usd: 5\nseats:\n'])('%j means the defaults', (text) => {
  expect(load(text)).toEqual(Config.parse({}));
});

test("the home's file may be missing, and a named one may not", () => {
  expect(loadConfig({ home, env: {} })).toEqual(Config.parse({}));
  expect(() => loadConfig({ file: home.configFile, home, env: {} })).toThrow(`${home.configFile} does not exist`);
  expect(() => loadConfig({ file: home.dir, home, env: {} })).toThrow(`${home.dir} cannot be read`);
});

test('models come from the keys only when the file has none', () => {
  expect(Object.keys(load('limits: { usd: 5 }', { XAI_API_KEY: 'k' }).models)).toEqual(['xai']);
  expect(Object.keys(load(EXAMPLE, { XAI_API_KEY: 'k' }).models)).toEqual(['coder', 'spare']);
});

test('a seat may name a lab whose key is missing, which only stops a run', () => {
  const config = load('seats: { code: anthropic }');
  expect(() => formTeam(config, {})).toThrow('Set ANTHROPIC_API_KEY');
});

test('variables keep their spelling, and anchors can be shared', () => {
  const { repos } = load('repos:\n  a: &a { env: { PYTHON: 3.10, ZIP: 01234, CI: True, NONE: } }\n  b: { <<: *a }');
  expect(repos.b?.env).toEqual({ PYTHON: '3.10', ZIP: '01234', CI: 'True', NONE: '' });
});

test('a number in quotes is a number, and stays text where text is wanted', () => {
  const { limits, notify } = load('limits: { steps: "40", usd: \'2.50\' }\nnotify: "40"');
  expect([limits.steps, limits.usd, notify]).toEqual([40, 2.5, '40']);
});

const MODEL = 'models:\n  a:\n    provider: openai\n    model: m\n';

test.each([
  ['# one\n\nlimts: {}', ':3: limts: unknown key; the keys here are providers, models,'],
  ['limts:', ':1: limts: unknown key'],
  ['limits:\r\n  usd: 5\r\n  rounds: 2', ':3: limits.rounds: unknown key; the keys here are usd,'],
  ['seats:\n  coder: a', ':2: seats.coder: unknown key; the keys here are architect, code,'],
  ['limits:\n  usd: $20', ':2: limits.usd: expected a number'],
  ['limits:\n  usd: 0', ':2: limits.usd: '],
  ['limits:\n  usd:', ':2: limits.usd: missing'],
  ['limits:\n  steps: 1.5', ':2: limits.steps: expected a whole number'],
  ['gateway:\n  deadline: 25', ':2: gateway.deadline: expected a duration'],
  ['gate:\n  test: true', ':2: gate.test: expected text; put it in quotes'],
  ['independence: labs', ':1: independence: expected one of lab, model, seat'],
  ['toolsets:\n  - type: shell\n  - type: browser', ':3: toolsets[1].type: '],
  ['toolsets:\n  - type: background_jobs\n    recall: yes', ':3: toolsets[0].recall: expected true or false'],
  ['models:\n  a:\n    provider: openai', ':2: models.a.model: missing'],
  [
    'models:\n  a:\n    model: m\n    provider: opnai',
    ':4: models.a.provider: there is no provider "opnai"; use one of openai',
  ],
  [`${MODEL}    standby:\n      - b`, ':6: models.a.standby[0]: there is no model "b"'],
  [`${MODEL}    standby: [a]`, ':5: models.a.standby[0]: a model cannot stand by for itself'],
  [`${MODEL}    standby: b`, ':5: models.a.standby: expected a list'],
  [`${MODEL}seats:\n  code: constructor`, ':6: seats.code: there is no model "constructor"; use one of a'],
  ['providers:\n  mine: { api: chat }', ':2: providers.mine.baseUrl: missing'],
  ['providers:\n  mine:\n    baseUrl: localhost:8080', ':3: providers.mine.baseUrl: expected an address'],
  ['providers:\n  mine:\n    preset: nope', ':3: providers.mine.preset: there is no preset "nope"'],
  ['limits:\n  usd: 5\n  usd: 6', ':3: limits.usd: Map keys must be unique'],
  ['limits:\n\tusd: 5', /:2: \w+.*: Tabs are not allowed/],
  ['gate:\n  test: echo a: b', /:2: gate\.test/],
  ['gate:\n  junit: *.xml', ':2: gate.junit: a value that starts with * needs quotes'],
  ['gate:\n  test: ! grep -r TODO src', ':2: gate.test: a value that starts with ! needs quotes'],
  ['gate:\n  test: !grep -r TODO src', ':2: gate.test: a value that starts with ! needs quotes'],
  ['limits: {}\n---\nlimits: {}', /:2: .*expected one YAML document/],
  ['limits:\n\u00A0\u00A0usd: 5', ':2: \\u00a0\\u00a0usd: unknown key'],
  ['limits:\n\u00A0\u00A0usd: 5', ':2: this line has a no-break space'],
  ['limits:\n  steps: 9\n  usd:\u00A05', ':3: this line has a no-break space'],
  ['limits:\n  usd: 5\u00A0', ':2: this line has a no-break space'],
  ['limits:\n  steps: "4.5"', ':2: limits.steps: expected a whole number'],
  ['- a', ':1: expected keys with values'],
  ['"\\e[2J": 1', ':1: \\u001b[2J: unknown key'],
])('%j is refused with %s', (text, message) => {
  expect(() => load(text)).toThrow(UsageError);
  expect(() => load(text)).toThrow(typeof message === 'string' ? file + message : message);
});

test('several faults are listed in the order of the file', () => {
  expect(() => load('sandbox: { mode: on }\nindependence: x')).toThrow(/:1: sandbox\.mode.*\n.*:2: independence/);
});

test('a key that was pasted in place of its variable is not printed', () => {
  const paste = (): Config => load('providers:\n  openai: { apiKeyEnv: sk-secret }');
  expect(paste).toThrow(':2: providers.openai.apiKeyEnv: expected the name of an environment variable');
  expect(paste).not.toThrow('sk-secret');
});

test('a file in another encoding, too large, or with aliases that multiply is refused', () => {
  expect(() => load(Buffer.from('notify: echo café', 'latin1'))).toThrow('Save it as UTF-8');
  expect(() => load('#'.repeat(2 ** 20 + 1))).toThrow('limit of 1 MB');
  const levels = [...'abcdefgh'].map(
    (name, at, all) => `${name}: &${name} [${Array(9).fill(at ? `*${all[at - 1]}` : 1)}]`,
  );
  expect(() => load(levels.join('\n'))).toThrow(UsageError);
});

test("${env.NAME} expands once, and never to a provider's key", () => {
  const env = { PATH: '/bin', ODD: '$& ${env.PATH}', LOCAL_KEY: 'secret', OPENAI_API_KEY: 'secret' };
  const values = {
    a: '${env.PATH}:${env.PATH}:$PATH',
    b: '${env.ODD}',
    c: '${env.LOCAL_KEY}${env.OPENAI_API_KEY}${env.UNSET}${env.constructor}',
  };
  expect(expandEnv(values, load(EXAMPLE), env)).toEqual({ a: '/bin:/bin:$PATH', b: '$& ${env.PATH}', c: '' });
});

test('the named variables are the keys and those that the file refers to', () => {
  const names = namedVariables(load(EXAMPLE));
  expect(names).toEqual(expect.arrayContaining(['LOCAL_KEY', 'DEEPSEEK_API_KEY', 'NPM_TOKEN', 'PATH']));
  expect(names).not.toContain('STRIPE_MODE');
});
