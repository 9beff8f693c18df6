import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runGate } from '../../../lib/gate/check-head';
import { findCommands } from '../../../lib/gate/commands';
import { remember } from '../../../lib/gate/remembered';
import { testFile } from '../../support/team';
import { makeProject, areaOf } from './harness';

const MANIFEST = { 'package.json': JSON.stringify({ scripts: { test: 'exit 1', build: 'exit 1' } }) };
const APPROVED = { commands: { test: './check' }, approvedAt: '2026-01-01' };

test('each command says where it came from, and the nearest to the operator wins', async () => {
  const project = makeProject({ ...MANIFEST, 'septet.yaml': 'gate: { build: make, test: a, junit: a }' });
  const repos = { [project.repo.dir]: { gate: { test: 'c' } }, '/elsewhere': { gate: { build: 'no' } } };
  const area = await areaOf(project, { gate: { test: 'b', junit: 'b' }, repos });
  expect(await findCommands(area, project.base)).toMatchObject({
    commands: { build: 'make', junit: 'b', test: 'c' },
    origins: { setup: 'detected', build: 'septet.yaml', junit: 'configuration', test: 'repos' },
  });
});

test('approved commands hold whole, for that repository, until its manifests change', async () => {
  const project = makeProject(MANIFEST);
  await remember(await areaOf(project), project.base, APPROVED);
  const after = async (files: Record<string, string>) => {
    const commit = project.repo.commit(files);
    return findCommands(await areaOf(project), commit);
  };
  expect(await after({ 'a.js': '' })).toEqual({ commands: APPROVED.commands, origins: { test: 'remembered' } });
  expect((await after({ 'package.json': '{"scripts":{"test":"x"}}' })).origins.test).toBe('detected');
  expect((await after({ ...MANIFEST, 'septet.yaml': 'gate: { test: x }' })).origins.test).toBe('septet.yaml');
  const twin = { ...makeProject(MANIFEST), home: project.home };
  expect((await findCommands(await areaOf(twin), twin.base)).origins.test).toBe('detected');
});

test("commands that work only with a task's files wait for those files", async () => {
  const project = makeProject(MANIFEST);
  const built = project.repo.commit({ check: '' });
  const area = await areaOf(project);
  await remember(area, built, { ...APPROVED, needsOneOf: ['check'] });
  expect((await findCommands(area, project.base)).origins.test).toBe('detected');
  expect((await findCommands(area, built)).origins.test).toBe('remembered');
});

test("the commit that adds a working septet.yaml hears that the base's commands were used", async () => {
  const project = makeProject({ 'septet.yaml': 'gate: { test: exit 1 }' });
  const outcome = await project.judge({ 'septet.yaml': 'gate: { test: "true" }' });
  expect(outcome).toMatchObject({ green: false, commands: { test: 'exit 1' }, origins: { test: 'septet.yaml' } });
  expect(outcome.warnings.join()).toContain("the base's commands were used");
});

test('a large share of skipped tests is remarked on', async () => {
  const skipped = (name: string) => `require('node:test').test.skip('${name}', () => {});\n`;
  const { repo, home } = makeProject({ 'a.test.js': testFile('runs', '1, 1') + skipped('b') + skipped('c') });
  const configFile = join(repo.dir, '..', 'config.yaml');
  writeFileSync(configFile, JSON.stringify({ repos: { [repo.dir]: { gate: { test: 'node --test' } } } }));
  const { green, origins, warnings } = await runGate({ repo: repo.dir, excuses: [], home, configFile });
  expect([green, origins.test]).toEqual([true, 'repos']);
  expect(warnings.join()).toContain('2 of 3 tests (67%) are skipped');
});
