// The input that no provider's cache can serve, over one stage of three rounds: this build against version 0.1.0.
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Septet } from '../client';
import { buildRelease } from '../test/released/build';
import { withoutCacheMarks } from '../test/support/providers';
import { makeRepo } from '../test/support/repo';
import { waiting } from '../test/support/runs';
import { createHome } from '../test/support/stack';
import { type Asked, buildPart, call, DEFAULTS, handOff, type Script, startTeam, write } from '../test/support/team';
import type { Figures } from './harness/figures';

const RELEASE = '2562f99';
const CHARACTERS_PER_TOKEN = 4;

const times = (count: number, line: (n: number) => string): string =>
  Array.from({ length: count }, (_, n) => line(n)).join('');
const source = (name: string, functions: number): string =>
  times(
    functions,
    (n) => `/** Rule ${n} of ${name}. */\nexports.${name}${n} = (order) => {\n  return order.total * ${n};\n};\n`,
  );
const lockfile = (packages: number): string => {
  const entry = (n: number) => ({
    version: `1.${n}.0`,
    resolved: `https://registry.test/package-${n}/-/package-${n}-1.${n}.0.tgz`,
    integrity: `sha512-${Buffer.from(`${n}`.repeat(64)).toString('base64').slice(0, 86)}==`,
    license: 'MIT',
    engines: { node: '>=18' },
  });
  const entries = Array.from({ length: packages }, (_, n) => [`node_modules/package-${n}`, entry(n)]);
  return JSON.stringify({ lockfileVersion: 3, packages: Object.fromEntries(entries) }, null, 2);
};

const MODULES = ['cart', 'tax', 'stock'];
const suite = (file: number): string =>
  `for (let n = 0; n < 200; n++) require('node:test').test(\`prices order \${n} of batch ${file} with its tax\`, () => {});\n`;
/** 2,000 tests, and 300 packages, to which the stage adds a dependency that brings 60. */
const FILES = {
  'package-lock.json': lockfile(300),
  'next-lock.txt': lockfile(360),
  ...Object.fromEntries(MODULES.map((name) => [`src/${name}.js`, source(name, 75)])),
  ...Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`test/batch${n}.test.js`, suite(n)])),
};

/** Every seat reads what it needs, unless its conversation holds that already. The Breaker finds a bug twice. */
function script(): Script {
  const unread = ({ body }: Asked, ...names: string[]) => {
    const said = JSON.stringify(body.messages);
    const missing = names.filter((name) => !said.includes(`Rule 30 of ${name}.`));
    return missing.length > 0 ? missing.map((name) => call('read_file', { path: `src/${name}.js` })) : undefined;
  };
  let [written, reviews] = [-1, 0];
  return {
    plan: (asked) => unread(asked, ...MODULES),
    code(asked) {
      const reading = unread(asked, ...MODULES, ...(reviews > 0 ? ['discount'] : []));
      if (reading || written === reviews) return reading ?? handOff(asked);
      written = reviews;
      const test = call('shell', { cmd: 'node --test part1.test.js' });
      if (reviews > 0) return [call('shell', { cmd: `echo '// Fix ${reviews}.' >> src/discount.js` }), test];
      const install = call('shell', { cmd: 'cp next-lock.txt package-lock.json' });
      return [install, write('src/discount.js', source('discount', 50)), ...buildPart(1), test];
    },
    async break(asked) {
      const reading = unread(asked, 'discount');
      if (reading) return reading;
      const clean: any = await DEFAULTS.break(asked);
      const found = {
        title: `Rule ${++reviews} rounds down`,
        severity: 'major',
        file: 'src/discount.js',
        detail: 'It does.',
      };
      return call(clean.name, { ...clean.arguments, findings: reviews < 3 ? [found] : [] });
    },
  };
}

export async function measure(): Promise<Figures> {
  const now = await uncachedTokens(() => Septet);
  const released = await uncachedTokens(
    (dir) => createRequire(join(buildRelease(RELEASE, dir), 'index.js'))('./client').Septet,
  );
  return { uncachedVsRelease: now / released, uncachedTokens: now, uncachedTokensOfRelease: released };
}

async function uncachedTokens(build: (dir: string) => typeof Septet): Promise<number> {
  const stack = createHome();
  const dir = dirname(stack.home.dir);
  const team = await startTeam(script());
  const config = join(dir, 'config.yaml');
  writeFileSync(config, JSON.stringify({ ...team.config, gate: { setup: 'true', test: 'node --test' } }));
  const septet = new (build(join(dir, 'release')))({ config, env: { ...stack.env, ...team.env } });
  try {
    const { runId } = await septet.start({
      task: 'Add discounts.',
      repo: makeRepo(FILES, join(dir, 'shop')).dir,
      approvePlan: true,
    });
    const { stages, gates } = await waiting(septet, runId).delivered();
    if (stages[0]?.rounds !== 3 || gates[0]?.tests.passed !== 2000)
      throw new Error('The run was not the one to measure.');
    return Math.round(uncachedLength(team.asked) / CHARACTERS_PER_TOKEN);
  } finally {
    await Promise.all([septet.close(), team.provider.close()]);
    await stack.stop();
  }
}

/** A cache serves the longest start that a request shares with an earlier one to the same model. */
function uncachedLength(requests: Pick<Asked, 'model' | 'body'>[]): number {
  const texts = requests.map(({ body }) => withoutCacheMarks([body.tools, body.messages]));
  const shared = (a: string, b: string): number => {
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    return at;
  };
  return texts.reduce((sum, text, at) => {
    const earlier = texts.slice(0, at).filter((_, other) => requests[other]!.model === requests[at]!.model);
    return sum + text.length - Math.max(0, ...earlier.map((before) => shared(text, before)));
  }, 0);
}
