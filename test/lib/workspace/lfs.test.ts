import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { needs } from '../../support/needs';
import { writeFiles, type Files, type TestRepo } from '../../support/repo';
import { cloneOf, commitOf, folder, personHas, refusalOf, repoWith, shell, areaOf, workspaceOf } from './fixture';

const read = (dir: string, path: string): string => readFileSync(join(dir, path), 'utf8');
const oidOf = (text: string): string => createHash('sha256').update(text).digest('hex');
const pointerTo = (text: string): string =>
  `version https://git-lfs.github.com/spec/v1\noid sha256:${oidOf(text)}\nsize ${text.length}\n`;
const ATTRIBUTES = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };

function lfsRepo(files: Files): TestRepo {
  const repo = repoWith();
  repo.git('lfs', 'install', '--local', '--skip-repo');
  repo.commit({ ...ATTRIBUTES, ...files });
  return repo;
}

/** The batch API with basic transfers, on loopback. */
async function lfsServer(...contents: string[]): Promise<{ url: string; objects: Map<string, string> }> {
  const objects = new Map(contents.map((text) => [oidOf(text), text]));
  const server = createServer(async (request, response) => {
    const [body, oid] = [String(await buffer(request)), request.url!.slice(1)];
    response.setHeader('content-type', 'application/vnd.git-lfs+json').setHeader('connection', 'close');
    if (request.method === 'PUT') objects.set(oid, body);
    if (request.method !== 'POST') return response.end(objects.get(oid));
    const { operation, objects: wanted } = JSON.parse(body);
    const answer = (each: { oid: string }) =>
      operation === 'download' && !objects.has(each.oid)
        ? { ...each, error: { code: 404, message: 'Not here' } }
        : { ...each, actions: { [operation]: { href: `${url}/${each.oid}` } } };
    response.end(JSON.stringify({ objects: wanted.map(answer) }));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, objects };
}

needs('git-lfs').describe('Git LFS', () => {
  test.each(['', 'file://'])(
    'new files become pointers, outlive the folder, and are delivered (%s)',
    async (scheme) => {
      const repo = lfsRepo({ 'old.bin': 'old content' });
      const area = await areaOf(scheme + repo.dir);
      const workspace = await workspaceOf(area);
      expect(await shell(workspace, 'git status --short; cat old.bin')).toBe('old content');
      writeFiles(workspace.dir, { '새 것.bin': 'new content' });
      const commit = await commitOf(workspace);
      expect(await shell(workspace, 'git status --short')).toBe('');
      expect(await area.repository.git(['show', `${commit}:새 것.bin`])).toBe(pointerTo('new content'));

      const moved = await areaOf(scheme + repo.dir);
      await moved.repository.unbundle(await area.repository.bundle(area.base, commit));
      expect(String(await moved.repository.readFile(commit, '새 것.bin'))).toBe('new content');
      await moved.repository.deliver('septet/run', commit);
      repo.git('checkout', '--quiet', 'septet/run');
      expect(read(repo.dir, '새 것.bin')).toBe('new content');
    },
  );

  test("objects come from the starting commit's server and go there, whatever a seat writes", async () => {
    const [server, other] = [await lfsServer('old content'), await lfsServer()];
    const settings = (url: string): Files => ({ '.lfsconfig': `[lfs]\nurl = ${url}\n` });
    const repo = repoWith({ ...ATTRIBUTES, ...settings(server.url), 'old.bin': pointerTo('old content') });
    expect(read((await workspaceOf(await areaOf(cloneOf(repo).dir))).dir, 'old.bin')).toBe('old content');

    const area = await areaOf(`file://${repo.dir}`);
    const workspace = await workspaceOf(area);
    writeFiles(workspace.dir, { ...settings(other.url), 'new.bin': 'new content' });
    await area.repository.deliver('septet/run', await commitOf(workspace));
    expect([[...server.objects.values()], other.objects.size]).toEqual([['old content', 'new content'], 0]);

    server.objects.clear();
    await expect(areaOf(`file://${repo.dir}`)).rejects.toThrow(/Cannot fetch the Git LFS files[^]*Not here/);
  });

  test(".lfsconfig and pointers reach none of the person's other files, and run nothing", async () => {
    const other = lfsRepo({ 'private.bin': 'private' });
    const marker = join(folder(), 'ran');
    const agent = `standalonetransferagent = own\n[lfs "customtransfer.own"]\npath = touch\nargs = "'${marker}'"`;
    const lfsconfig = `[lfs]\nurl = file://${other.dir}/.git\n${agent}\n`;
    const repo = repoWith({ ...ATTRIBUTES, '.lfsconfig': lfsconfig, 'a.bin': pointerTo('private') });
    const area = await areaOf(cloneOf(repo).dir);
    expect(await area.warnings()).toEqual([expect.stringContaining('checkouts have their pointers')]);
    const workspace = await workspaceOf(area);
    expect(read(workspace.dir, 'a.bin')).toBe(pointerTo('private'));
    writeFiles(workspace.dir, { 'a.bin': null, 'moved.bin': pointerTo('private'), 'b.bin': pointerTo('invented') });
    expect(await refusalOf(workspace)).toMatch(/no content behind them.*: b.bin$/);
    expect(existsSync(marker)).toBe(false);
  });

  test('a conflict keeps our content, and never marks a pointer', async () => {
    const area = await areaOf(lfsRepo({ 'a.bin': 'old\0' }).dir);
    const [code, agent] = [await workspaceOf(area), await workspaceOf(area, { name: 'agent' })];
    writeFiles(code.dir, { 'a.bin': 'ours\0' });
    writeFiles(agent.dir, { 'a.bin': 'theirs\0', 'b.bin': 'more' });
    const merged = await code.merge({ from: area.base, to: await agent.snapshot('Work'), label: 'agent' });
    expect([merged.conflicts, read(code.dir, 'a.bin'), read(code.dir, 'b.bin')]).toEqual([['a.bin'], 'ours\0', 'more']);
  });
});

test('without git-lfs, pointers are refused by name, and a leftover attribute is not', async () => {
  const repo = repoWith({ ...ATTRIBUTES, 'a.bin': 'plain' });
  const bin = folder();
  writeFiles(bin, { 'git-lfs': '#!/bin/sh\nexit 127\n' });
  personHas('', { PATH: `${bin}:${process.env.PATH}` });
  expect(read((await workspaceOf(await areaOf(repo.dir))).dir, 'a.bin')).toBe('plain');
  repo.commit({ 'a.bin': pointerTo('content') });
  await expect(areaOf(repo.dir)).rejects.toThrow('git-lfs is not on PATH');
});
