// Which addresses in a commit get the host's git login.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { Config } from '../../../domain/config';
import { isLfsListed, submoduleAccess } from '../../../lib/workspace/git/access';
import { openWorkArea, type WorkAreaOptions } from '../../../lib/workspace/work-area';
import { needs } from '../../support/needs';
import { makeRepo, writeFiles, type Files, type TestRepo } from '../../support/repo';
import { folder, optionsFor, personHas, repoWith, workspaceOf } from './fixture';

const LOGIN = `Basic ${btoa('host:secret')}`;
const LOGINS: Record<string, () => void> = {
  'a credential helper': () => personHas('[credential]\nhelper = "!echo username=host; echo password=secret; :"'),
  'a header': () => personHas(`[http]\nextraHeader = Authorization: ${LOGIN}`),
  'a URL alias': () => personHas(`[url "${url.replace('//', '//host:secret@')}"]\ninsteadOf = ${url}`),
  '.netrc': () => {
    const HOME = folder();
    writeFiles(HOME, { '.netrc': 'machine 127.0.0.1 login host password secret\n' });
    personHas('', { HOME });
  },
};
const LARGE = 'large content';
const oid = createHash('sha256').update(LARGE).digest('hex');

let [root, url] = ['', ''];
let repos: Record<'private' | 'public' | 'lib', TestRepo>;

/** Git and Git LFS over HTTP. Only `public` needs no login, and only `private` and `public` have the large file. */
beforeAll(async () => {
  root = folder();
  const server = createServer(async (request, response) => {
    const [body, [, name, ...rest]] = [await buffer(request), request.url!.split('/')];
    response.setHeader('connection', 'close');
    if (name !== 'public' && request.headers.authorization !== LOGIN) {
      return response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    }
    if (rest.at(-1) === oid) return response.end(LARGE);
    if (rest.at(-1) === 'batch') {
      const actions = { download: { href: `${url}/${name}/${oid}` } };
      const found = /private|public/.test(name!) ? { actions } : { error: { code: 404, message: 'Not here' } };
      response.setHeader('content-type', 'application/vnd.git-lfs+json');
      return response.end(JSON.stringify({ objects: [{ oid, size: LARGE.length, ...found }] }));
    }
    const isListing = request.method === 'GET';
    const args = ['upload-pack', '--stateless-rpc', ...(isListing ? ['--advertise-refs'] : []), join(root, name!)];
    response.setHeader('content-type', `application/x-git-upload-pack-${isListing ? 'advertisement' : 'result'}`);
    const env = { PATH: process.env.PATH, GIT_PROTOCOL: 'version=2' };
    execFile('git', args, { env, encoding: 'buffer' }, (_, output) => response.end(output))
      .stdin!.on('error', () => {})
      .end(body);
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const make = (name: string): TestRepo => makeRepo({ file: name }, join(root, name));
  repos = { private: make('private'), public: make('public'), lib: make('lib') };
});
beforeEach(() => LOGINS['a header']!());

/** Commits these submodules: by path, their URL and commit. */
function link(repo: TestRepo, links: Record<string, [string, string]>): string {
  for (const [path, [address, commit]] of Object.entries(links)) {
    repo.git('config', '--file=.gitmodules', `submodule.${path}.path`, path);
    repo.git('config', '--file=.gitmodules', `submodule.${path}.url`, address);
    repo.git('update-index', '--add', '--cacheinfo', `160000,${commit},${path}`);
  }
  repo.git('add', '.gitmodules');
  repo.git('commit', '--quiet', '--message=Link');
  return repo.head();
}

const at = (name: keyof typeof repos): [string, string] => [`${url}/${name}`, repos[name].head()];
const largeFrom = (name: string): Files => ({
  '.gitattributes': '*.bin filter=lfs -text\n',
  '.lfsconfig': `[lfs]\nurl = ${url}/${name}/info/lfs\n`,
  'a.bin': `version https://git-lfs.github.com/spec/v1\noid sha256:${oid}\nsize ${LARGE.length}\n`,
});

/** The warnings, and what each path holds in a checkout of the last commit. */
async function seen(options: WorkAreaOptions, ...paths: string[]): Promise<[string[], ...(string | false)[]]> {
  const area = await openWorkArea(options);
  const { dir } = await workspaceOf(area, { commit: options.otherCommits?.[0] ?? area.base });
  const read = (path: string): string | false => existsSync(join(dir, path)) && readFileSync(join(dir, path), 'utf8');
  return [await area.warnings(), ...paths.map(read)];
}

describe("an outsider's commit", () => {
  async function review(app: TestRepo, change: () => string, byOutsider = true): Promise<WorkAreaOptions> {
    return { ...(await optionsFor(app.dir)), otherCommits: [change()], byOutsider };
  }

  test('gets the submodules of the base at any commit, and no others at any depth', async () => {
    const app = repoWith({ 'a.txt': 'a' });
    const fork = makeRepo({ file: 'old' }, join(root, 'forked'));
    link(app, { lib: ['../forked', fork.head()], swapped: at('lib') });
    app.git('remote', 'add', 'origin', `${url}/app`);
    const base = await optionsFor(app.dir);
    fork.commit({ file: 'new' });
    const moved = link(fork, { deep: at('private') });
    const otherCommits = [link(app, { lib: ['../forked', moved], added: at('private'), swapped: at('private') })];
    const paths = ['lib/file', 'lib/deep/file', 'added/file', 'swapped/file'];

    const empty = ['added', 'In lib: The submodule deep', 'swapped'].map((name) =>
      expect.stringContaining(`${name} is empty`),
    );
    expect(await seen({ ...base, otherCommits, byOutsider: true }, ...paths)).toEqual([
      empty,
      'new',
      false,
      false,
      false,
    ]);
    const byWriter = { ...(await optionsFor(app.dir)), commit: base.commit, otherCommits };
    expect(await seen(byWriter, ...paths)).toEqual([[], 'new', 'private', 'private', 'private']);
  });

  test("cannot name a repository that lies in the person's checkout", async () => {
    const app = repoWith({ 'a.txt': 'a' });
    link(app, { lib: at('lib') });
    const notes = makeRepo({ file: 'notes' }, join(app.dir, 'notes'));
    const options = await review(app, () => link(app, { notes: [`${url}/lib`, notes.head()] }));
    expect(await seen(options, 'notes/file')).toEqual([[expect.stringContaining('notes is empty')], false]);
  });

  needs('git-lfs').test.each([true, false])("has the base's .lfsconfig: %s", async (byOutsider) => {
    const app = repoWith({ 'a.txt': 'a' });
    app.git('remote', 'add', 'origin', `${url}/lib`);
    const [, content] = await seen(await review(app, () => app.commit(largeFrom('private')), byOutsider), 'a.bin');
    expect(content).toBe(byOutsider ? largeFrom('private')['a.bin'] : LARGE);
  });
});

describe('on a shared server', () => {
  const listing = (...names: string[]): Config =>
    Config.parse({ serve: { repos: names.map((name) => `${url}/${name}`) } });
  let count = 0;

  async function served(fill: (app: TestRepo) => void, ...listed: string[]): Promise<WorkAreaOptions> {
    const name = `app${count++}`;
    fill(makeRepo({ 'a.txt': 'a' }, join(root, name)));
    return { ...(await optionsFor(`${url}/${name}`)), config: listing(name, ...listed) };
  }

  test('listed and public submodules are fetched', async () => {
    const options = await served((app) => link(app, { lib: ['../lib', repos.lib.head()], open: at('public') }), 'lib');
    expect(await seen(options, 'lib/file', 'open/file')).toEqual([[], 'lib', 'public']);
  });

  test.each(Object.keys(LOGINS))('another gets no login from %s, until it is listed', async (kind) => {
    LOGINS[kind]!();
    const outer = makeRepo({ file: '' }, join(root, `outer${count}`));
    const name = `outer${count}`;
    const options = await served(
      (app) => link(app, { lib: [`../${name}`, link(outer, { deep: at('private') })] }),
      name,
    );
    await expect(seen(options)).rejects.toThrow(/Cannot get the submodule deep[^]*not in serve.repos/);
    expect(await seen({ ...options, config: listing('*') }, 'lib/deep/file')).toEqual([[], 'private']);
  });

  test('a further commit is fetched again after a refusal', async () => {
    const options = await served((app) => link(app, { lib: at('private') }));
    const [otherCommits, commit] = [
      [options.commit!],
      makeRepo(undefined, options.source.replace(url, root)).git('rev-parse', 'HEAD^'),
    ];
    await expect(seen({ ...options, commit, otherCommits })).rejects.toThrow('not in serve.repos');
    expect(await seen({ ...options, commit, otherCommits, config: listing('*') }, 'lib/file')).toEqual([[], 'private']);
  });

  needs('git-lfs').test.each(Object.keys(LOGINS))('nor does an address in .lfsconfig, from %s', async (kind) => {
    LOGINS[kind]!();
    const options = await served((app) => app.commit(largeFrom('private')));
    await expect(seen(options)).rejects.toThrow('not in serve.repos');
    expect(await seen({ ...options, config: listing('*') }, 'a.bin')).toEqual([[], LARGE]);
    expect(await seen(await served((app) => app.commit(largeFrom('public'))), 'a.bin')).toEqual([[], LARGE]);
  });

  test('a member chooses neither the transport nor the port of a login', () => {
    const access = { listed: ['git@git.test:acme/*'] };
    const sourceOf = (address: string): string => submoduleAccess(address, access).source;
    expect(sourceOf('http://git.test:81/acme/lib')).toBe('git@git.test:acme/lib');
    expect(sourceOf('git@git.test:other/lib.git')).toBe('https://git.test/other/lib.git');
    const origins = ['https://git.test', 'http://git.test', 'https://git.test:81', 'https://other.test#@git.test'];
    expect(origins.filter((origin) => isLfsListed(`${origin}/acme/lib.git/info/lfs`, access))).toEqual([origins[0]]);
  });
});
