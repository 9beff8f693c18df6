import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Files } from '../../support/repo';
import { edited, makeProject, summary } from './harness';

const HEADER = "const { test } = require('node:test');\nconst fs = require('node:fs');\n";

test('a test that passes only on what an earlier run left in the checkout is red', async () => {
  const project = makeProject({
    'data.test.js': `${HEADER}test('loads', () => { fs.readFileSync('data.json'); });
test('saves', () => fs.writeFileSync('data.json', '[]'));`,
  });
  const outcome = await project.judge({}, { base: undefined });
  expect(summary(outcome)).toMatch(/^red: .*A test fails: data.test.js > loads/);
  expect(outcome.flaky).toEqual([]);
});

describe('a test that fails in one checkout and passes in the next', () => {
  const wobbles = (title: string): string => `test('${title}', () => {\n  require('./wobble')();\n});\n`;
  const files: Files = {
    'a.test.js': `${HEADER}test('holds', () => {});\n${wobbles('is old')}`,
    // It fails while a file outside the checkout is there, which is why these cases run unconfined.
    'wobble.js': `const fs = require('node:fs');
const fuse = process.env.FUSE;
const isLit = fs.existsSync('README.md') && fs.existsSync(fuse);
if (isLit) fs.rmSync(fuse);
module.exports = () => { if (isLit) throw new Error('unlucky'); };`,
  };
  const project = makeProject(files);
  const [fuse, configFile] = [join(project.repo.dir, '../fuse'), join(project.repo.dir, '../config.yaml')];
  const judge = (change: Files): ReturnType<typeof project.judge> => {
    writeFileSync(fuse, '');
    writeFileSync(
      configFile,
      JSON.stringify({ sandbox: { mode: 'off' }, gate: { test: `FUSE='${fuse}' node --test` } }),
    );
    return project.judge({ 'README.md': '', ...change }, { configFile });
  };

  test.each<[string, Files]>([
    ['leaves it alone', {}],
    ['gives it a neighbour', edited(files, 'a.test.js', /$/, "test('is steady', () => {});\n")],
  ])('is green and reported when the change %s', async (_case, change) => {
    expect(await judge(change)).toMatchObject({ green: true, flaky: ['a.test.js > is old'] });
  });

  test.each<[string, Files, string]>([
    ['adds it', edited(files, 'a.test.js', /$/, wobbles('is new')), 'is new'],
    ['alters it', edited(files, 'a.test.js', '();\n', '();\n  fs.statSync(".");\n'), 'is old'],
  ])('is red when the change %s', async (_case, change, title) => {
    const outcome = await judge(change);
    expect(outcome.reasons).toEqual([expect.stringMatching(`adds or alters is flaky.*: a.test.js > ${title}$`)]);
    expect(summary(outcome)).toMatch(/^red: [^]*unlucky/);
  });
});
