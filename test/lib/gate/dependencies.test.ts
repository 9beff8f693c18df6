import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execFileSync } from 'node:child_process';
import type { GateCommands } from '../../../domain/gate/gate';
import { observeCommit } from '../../../lib/gate/observe';
import { copiesSource } from '../../../lib/workspace/dependencies/installs';
import { newPackages } from '../../../lib/workspace/dependencies/new';
import type { Files } from '../../support/repo';
import { makeProject, areaOf, type Project } from './harness';

const INDEX = 'node_modules/stamp/index.js';

/** A project with one dependency, whose install script stamps it, so that each real install can be told apart. */
function makeStamped(scripts: object = {}): Project {
  const manifest = {
    name: 'stamp',
    version: '1.0.0',
    scripts: { install: 'echo $$-$(date +%s)-$PWD | cksum > index.js' },
  };
  const project = makeProject({ 'package/package.json': JSON.stringify(manifest) });
  execFileSync('tar', ['czf', 'stamp.tgz', 'package'], { cwd: project.repo.dir });
  project.repo.commit({
    package: null,
    'package.json': JSON.stringify({ scripts, dependencies: { stamp: './stamp.tgz' } }),
  });
  return project;
}

/** Commits the change, and returns what a command prints in the gate's checkout. */
async function seenByGate(
  project: Project,
  change: Files,
  test: string,
  setup = 'npm install --no-save',
): Promise<string> {
  const commit = project.repo.commit(change);
  const commands = { setup, test: `${test}; exit 1` };
  const { failure } = await observeCommit({ area: await areaOf(project), commit, commands, protections: [], epoch: 1 });
  expect(failure).toMatchObject({ step: 'test' });
  return failure!.log.trim();
}

test('an install is reused until a manifest changes', async () => {
  const project = makeStamped();
  const first = await seenByGate(project, {}, `cat ${INDEX}`);
  expect(first).toMatch(/^\d+ \d+$/);
  expect(await seenByGate(project, { 'a.js': '' }, `cat ${INDEX}`)).toBe(first);
  expect(await seenByGate(project, { '.npmrc': 'fund=false' }, `cat ${INDEX}`)).not.toBe(first);
});

test('neither a seat nor a test can change what the next checkout gets', async () => {
  const project = makeStamped();
  const stamp = await seenByGate(project, {}, `cat ${INDEX}`);

  const commands: GateCommands = { setup: 'npm install --no-save' };
  const seat = await (
    await areaOf(project)
  ).openWorkspace({ name: 'code', commit: project.repo.head(), commands, epoch: 1 });
  await seat.setUp();
  expect(readFileSync(join(seat.dir, INDEX), 'utf8').trim()).toBe(stamp);
  writeFileSync(join(seat.dir, INDEX), 'changed by a seat');
  await seat.remove();

  const tamperings = [
    `touch -r ${INDEX} time && echo changed > ${INDEX} && touch -r time ${INDEX}`,
    'rm -r node_modules/stamp',
    'rm -r node_modules && mv fake node_modules',
    'true',
  ];
  for (const tampering of tamperings) {
    const fake = { 'fake/stamp/index.js': 'fake', 'fake/.package-lock.json': '{}' };
    expect(await seenByGate(project, fake, `cat ${INDEX}; ${tampering}`)).toBe(stamp);
  }
});

test('the repository’s own install scripts run on each commit, and never reach the cache', async () => {
  const project = makeStamped({ postinstall: 'sh prepare.sh' });
  const show = `cat built ${INDEX}`;
  expect(await seenByGate(project, { 'prepare.sh': `echo one > built; echo poison > ${INDEX}` }, show)).toBe(
    'one\npoison',
  );
  const second = await seenByGate(project, { 'prepare.sh': 'echo two > built' }, show);
  expect(second).toMatch(/^two\n\d+ \d+$/);
  expect(await seenByGate(project, { 'prepare.sh': 'echo three > built' }, show)).toBe(second.replace('two', 'three'));
});

test('what an unknown setup makes is reused for the same files only, at its new place', async () => {
  const project = makeProject({ source: 'one' });
  const setup = 'mkdir out; cp source out; pwd > out/place; pwd | cksum > out/stamp';
  const show = 'cat out/source out/stamp; [ "$(cat out/place)" = "$PWD" ] || echo misplaced';
  const first = await seenByGate(project, {}, show, setup);
  expect(await seenByGate(project, {}, show, setup)).toBe(first);
  expect(await seenByGate(project, { source: 'two' }, show, setup)).toMatch(/^two\d+ \d+$/);
});

test.each([
  ['lib = { path = "libs/lib" }', true],
  ['lib = {path = "../lib", develop = false}', true],
  ['six\nlibs/lib[fast]\n', true],
  ['./lib', true],
  ['"lib": "file:../lib"', true],
  ['build-backend = "maturin"', true],
  ['lib = { path = "libs/lib", editable = true }', false],
  ['include = [{ path = "tests" }]\n[tool.hatch.version]\npath = "a.py"', false],
  ['-e libs/lib\n-r more/base.txt\ngit+https://example.com/a.git', false],
])('whether an install from %j copies source', (manifest, copies) => {
  expect(copiesSource(manifest)).toBe(copies);
});

test('slow: a requirements file of any name decides whether an install is reused', async () => {
  const project = makeProject({ 'deps/test.txt': '# none\n' });
  const setup = 'python3 -m venv .venv && .venv/bin/pip install --no-index -r deps/test.txt';
  await seenByGate(project, {}, 'true', setup);
  const commit = project.repo.commit({ 'deps/test.txt': 'absent\n' });
  const commands = { setup, test: 'true' };
  const { failure } = await observeCommit({ area: await areaOf(project), commit, commands, protections: [], epoch: 1 });
  expect(failure).toMatchObject({ step: 'setup' });
});

test('new packages are listed from every kind of manifest', async () => {
  const project = makeProject({ 'package.json': '{"dependencies":{"old":"1"}}', 'requirements.txt': 'six==1\n' });
  const commit = project.repo.commit({
    'package.json': '{"dependencies":{"old":"2"},"devDependencies":{"@scope/new":"1"}}',
    'requirements.txt': 'six==2\r\n# why\r\nrequests>=2\r\n-e .\r\n',
    'pyproject.toml':
      '[project]\nname = "a"\ndependencies = [\n  "httpx[http2]>=1",\n]\n[dependency-groups]\ndev = ["ruff"]\n',
    'go.mod': 'module a\n\ngo 1.21\n\nrequire (\n\texample.com/b v1.0.0\n)\n',
    'a/Cargo.toml':
      '[package]\nname = "a"\n[dependencies]\nserde = { version = "1" }\n[dev-dependencies.rand]\nversion = "1"\n',
    'pom.xml': '<dependency>\n<groupId>junit</groupId>\n<artifactId>junit</artifactId></dependency>',
  });
  const { repository } = await areaOf(project);
  expect(await newPackages(repository, project.base, commit)).toEqual([
    '@scope/new',
    'example.com/b',
    'httpx',
    'junit:junit',
    'rand',
    'requests',
    'ruff',
    'serde',
  ]);
});
