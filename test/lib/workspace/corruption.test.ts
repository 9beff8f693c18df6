import { randomUUID } from 'node:crypto';
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createToolbox } from '../../../lib/tools/toolbox';
import { openWorkArea } from '../../../lib/workspace/work-area';
import type { Files } from '../../support/repo';
import { commitOf, optionsFor, refusalOf, repoWith, workspaceOf } from './fixture';

const latin1 = (text: string): Buffer => Buffer.from(text, 'latin1');

async function seated(files: Files, env: Record<string, string> = {}, task?: string) {
  const { dir } = repoWith(files);
  const options = await optionsFor(dir, { repos: { [dir]: { env } } }, { OPENAI_API_KEY: 'sk-provider-key' });
  const area = await openWorkArea({ ...options, task });
  const workspace = await workspaceOf(area);
  const { tools } = createToolbox({ ...options, workspace, access: 'write', install: false, fence: async () => {} });
  const call = async (name: string, args: object): Promise<string> => {
    const tool = tools.find((each) => each.name === name)!;
    return area.redact((await tool.run(args, { id: randomUUID(), signal: new AbortController().signal })).text);
  };
  return {
    area,
    workspace,
    call,
    file: (path: string) => join(workspace.dir, path),
    read: async (path: string) => (await call('read_file', { path })).replace(/^\d+\t/gm, ''),
    write: (path: string, content: string) => call('write_file', { path, content }),
  };
}

test('settings are shown, and secrets are not', async () => {
  const shown = { APP_NAME: 'shop_api', SERVICE: 'billing_worker', API_URL: 'http://localhost:3000' };
  const hidden = {
    STRIPE: 'sk_test_12345',
    JWT_SECRET: 'in_the_code',
    DB_NAME: 'x9Fq27LmZp',
    DATABASE_URL: 'postgres://me:pw@localhost/shop',
  };
  const { area } = await seated({ 'a.py': 'import billing_worker, in_the_code\n' }, { ...shown, ...hidden });
  expect(Object.values(shown).map(area.redact)).toEqual(Object.values(shown));
  expect(new Set(Object.values(hidden).map(area.redact))).toEqual(new Set(['[redacted]']));
});

test('no marker that a seat read is written back, by a tool or by a command', async () => {
  const files = {
    secret: 'token = "hunter2222"\nx = 1\n',
    wide: `${'y'.repeat(3000)}\nx = 1\n`,
    long: `${'a\n'.repeat(2500)}x = 1\n`,
    latin: latin1('caf\xe9\nx = 1\n'),
  };
  const { workspace, call, file, read, write } = await seated(files, { API_TOKEN: 'hunter2222' });
  for (const [path, content] of Object.entries(files)) {
    const seen = await read(path);
    await expect(write(path, seen)).rejects.toMatchObject({ name: 'ToolError' });
    await expect(write('copy', seen)).rejects.toThrow('copy would gain');
    await expect(call('edit_file', { path, old_text: 'x = 1', new_text: seen })).rejects.toThrow(/would gain|UTF-8/);
    expect(readFileSync(file(path))).toEqual(Buffer.from(content));

    writeFileSync(file(path), seen);
    expect(await refusalOf(workspace)).toContain(`${path} would gain`);
    writeFileSync(file(path), content);
    await call('edit_file', { path, old_text: 'x = 1', new_text: 'x = 2' });
  }
  expect(await refusalOf(workspace)).toBeUndefined();
});

test.each<[string, Files, Record<string, string>, string]>([
  ['nothing can have been hidden', { a: 'a' }, {}, ''],
  ['the task asks for it', { a: 'a' }, { TOKEN: 'hunter2222' }, 'Log passwords as [redacted]'],
  ['the project has it', { a: '[redacted]' }, { TOKEN: 'hunter2222' }, ''],
])('the same text may be written where %s, but never over a secret', async (_why, files, env, task) => {
  const { workspace, file, read, write } = await seated(files, env, task);
  await write('log.py', 'MASK = "[redacted]"\n');
  await commitOf(workspace);
  writeFileSync(file('key'), 'sk-provider-key\n');
  await expect(write('key', await read('key'))).rejects.toThrow('stands for a secret');
  renameSync(file('log.py'), file('moved.py'));
  await commitOf(workspace);
});

test('no marker reaches a commit message, or work that is put aside', async () => {
  const files = { secret: 'token = "hunter2222"\n', other: 'one\n' };
  const { area, workspace, file, read } = await seated(files, { API_TOKEN: 'hunter2222' });
  const { repository } = area;
  const messageOf = (commit: string) => repository.git(['log', '-1', '--format=%B', commit]);
  writeFileSync(file('other'), 'two\n');
  await workspace.commit({ message: 'Use [redacted] for caf\ufffd', hooks: false });
  const head = await workspace.head();
  expect((await messageOf(head)).trim()).toBe('Use (a secret) for caf?');

  const seen = await read('secret');
  for (const path of ['secret', 'cópy']) writeFileSync(file(path), seen);
  writeFileSync(file('other'), 'three\n');
  const aside = await workspace.snapshot('Unfinished', { forBranch: true });
  expect(await repository.changedFiles(head, aside)).toEqual([{ path: 'other', change: 'modified' }]);
  expect(await messageOf(aside)).toMatch(/^Unfinished\n\n.* left out.*: cópy, secret$/m);
});

test('a supplied credential is not committed, unless the repository has it already', async () => {
  const env = { API_TOKEN: 'hunter2222', OLD_TOKEN: 'committed-long-ago', REGISTRY: 'https://npm.corp.test' };
  const { workspace, file } = await seated({ old: `${env.OLD_TOKEN}\n` }, env);
  writeFileSync(file('new'), `${env.OLD_TOKEN} ${env.REGISTRY}\n`);
  await commitOf(workspace);
  writeFileSync(file('a snapshot'), `Bearer ${env.API_TOKEN}\n`);
  expect(await refusalOf(workspace)).toMatch(/^a snapshot would be committed with a secret/);
});

test('file tools change no encoding, and no line ending', async () => {
  const files = {
    latin: latin1('caf\xe9\n'),
    wide: Buffer.from('abc\n', 'utf16le'),
    'a.py': '#!/usr/bin/python\n# coding: latin-1\nx = 1\n',
    'a.xml': '<?xml version="1.0" encoding="ISO-8859-1"?>\nx = 1\n',
    'a.txt': 'x = 1\n',
    '.gitattributes': '*.txt working-tree-encoding=ISO-8859-1\n',
    mixed: 'a\r\nb\nc\r\n',
  };
  const { call, file, write } = await seated(files);
  for (const path of ['latin', 'wide', 'a.py', 'a.xml', 'a.txt', 'new.txt']) {
    await expect(write(path, 'café\n')).rejects.toThrow('iconv');
  }
  await expect(write('latin', 'cafe\n')).rejects.toThrow('iconv');
  for (const path of ['a.py', 'a.xml', 'a.txt']) {
    await expect(call('edit_file', { path, old_text: 'x = 1', new_text: 'é' })).rejects.toThrow('iconv');
    await call('edit_file', { path, old_text: 'x = 1', new_text: 'x = 2' });
  }
  await write('mixed', 'a\nb\nnew\nc\n');
  expect(readFileSync(file('mixed'), 'utf8')).toBe('a\r\nb\nnew\nc\r\n');
});
