import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from 'pg';
import { UsageError } from '../../../domain/errors';
import { postgresBinaries } from '../../../infra/stack/programs';
import { openWorkArea, removeWorkArea } from '../../../lib/workspace/work-area';
import { needs } from '../../support/needs';
import { writeFiles } from '../../support/repo';
import { commitOf, folder, optionsFor, refusalOf, repoWith, shell, areaOf, workspaceOf } from './fixture';

describe('git in a workspace', () => {
  test('shows status, diff, log and tags, and follows commits', async () => {
    const repo = repoWith({ 'a.txt': 'a\n' });
    repo.git('tag', '--annotate', '--message=One', 'v1');
    const workspace = await workspaceOf(await areaOf(repo.dir));
    writeFiles(workspace.dir, { 'a.txt': 'b\n', 'new.txt': '', 'node_modules/x': '' });
    expect(await shell(workspace, 'git describe; git status --short; git diff | tail -1')).toBe(
      'v1\n M a.txt\n?? new.txt\n+b',
    );
    await commitOf(workspace);
    expect(await shell(workspace, 'git status --short; git log --format=%s')).toBe('Work\nStart');
  });

  needs('bwrap').test("cannot change Septet's clone, or see the person's checkout or another workspace", async () => {
    const repo = repoWith({ 'a.txt': 'a\n' });
    const area = await areaOf(repo.dir, { sandbox: { mode: 'required' } });
    const [workspace, other] = await Promise.all([workspaceOf(area), workspaceOf(area, { name: 'other' })]);
    const attempts = [
      'rm .git',
      `touch '${area.repository.gitDir}/objects/x'`,
      `touch '${workspace.stateDir}/x'`,
      `cat '${repo.dir}/a.txt'`,
      `cat '${other.dir}/a.txt'`,
      `touch '${workspace.scratchDir}/x'`,
    ];
    const script = attempts.map((attempt, n) => `${attempt} >/dev/null 2>&1 && echo ${n}`).join('\n');
    expect(await shell(workspace, script)).toBe(String(attempts.length - 1));
  });

  test('unconfined, cannot move the head that Septet commits on', async () => {
    const area = await areaOf(repoWith({ 'a.txt': 'a\n' }).dir, { sandbox: { mode: 'off' } });
    const workspace = await workspaceOf(area);
    await shell(workspace, 'echo b > a.txt; git checkout -qb mine; git commit -qam Mine');
    const commit = await commitOf(workspace);
    expect(await area.repository.git(['log', '--format=%s', commit])).toBe('Work\nStart\n');
    expect(await shell(workspace, 'git status --short; git rev-parse HEAD')).toBe(commit);
  });
});

describe('setup', () => {
  test('runs once, and what it installs is committed only if somebody changes it', async () => {
    const area = await areaOf(repoWith({ 'a.txt': 'a' }).dir);
    const commands = { setup: 'mkdir -p gems; echo ran >> gems/runs; echo 1 > deps.lock' };
    const workspace = await workspaceOf(area, { commands });
    expect(await workspace.setUp()).toBeUndefined();
    const again = await workspaceOf(area, { commands });
    expect(await shell(again, 'cat gems/runs')).toBe('ran');
    expect(await commitOf(again)).toBe(area.base);

    await again.install({ id: 'add', command: 'echo 2 >> deps.lock; touch gems/new' });
    await again.install({ id: 'add', command: 'echo 2 >> deps.lock; touch gems/new' });
    expect(await refusalOf(again)).toMatch(/: gems\/new$/);
    const commit = await commitOf(again);
    expect(await area.repository.listFiles(commit)).toEqual(['a.txt', 'deps.lock']);
    expect(String(await area.repository.readFile(commit, 'deps.lock'))).toBe('1\n2\n');
  });

  test('is ended by stop, and runs again afterwards', async () => {
    const area = await areaOf(repoWith({ 'a.txt': 'a' }).dir);
    const workspace = await workspaceOf(area, { commands: { setup: 'test -e began || { touch began; sleep 600; }' } });
    const opening = workspace.sandbox().catch((error) => error);
    while (!existsSync(join(workspace.dir, 'began'))) await sleep(20);
    await workspace.stop();
    expect((await opening).message).toContain('were ended');
    expect(await workspace.setUp()).toBeUndefined();
    expect(await commitOf(workspace)).toBe(area.base);
  });

  test('reports a failure, leaves the shell usable, and is tried again on the next commit', async () => {
    const area = await areaOf(repoWith().dir);
    const commands = { setup: 'cat package.json' };
    const workspace = await workspaceOf(area, { commands });
    expect(await workspace.setUp()).toMatchObject({ exitCode: 1, output: expect.stringContaining('package.json') });
    await shell(workspace, 'echo {} > package.json');
    await commitOf(workspace);
    expect(await (await workspaceOf(area, { commands })).setUp()).toBeUndefined();
  });
});

describe('the repos entry', () => {
  test('supplies variables and files, which are redacted and never committed', async () => {
    const repo = repoWith({ 'settings.json': 'committed' });
    repo.write({ '.env.test': '\ufeffAPI="from-the-file"\r\nDEBUG=1\r\n', 'settings.json': 'mine', 'certs/a': 'a' });
    const link = join(folder(), 'shop');
    symlinkSync(repo.dir, link);
    const entry = {
      env: { MODE: 'test', STRIPE: 'sk_test_12345', STOLEN: '${env.OPENAI_API_KEY}' },
      setupEnv: { AUTH: 'Bearer ${env.NPM_TOKEN}' },
      files: ['.env.test', 'settings.json', 'certs'],
    };
    const env = { HOME: dirname(link), NPM_TOKEN: 'npm_abcdef', OPENAI_API_KEY: 'sk-provider-key' };
    const area = await areaOf(repo.dir, { repos: { [`~/${basename(link)}/`]: entry } }, env);
    const workspace = await workspaceOf(area, { commands: { setup: 'test "${#AUTH}" = 17' } });

    expect(await workspace.setUp()).toBeUndefined();
    expect(await shell(workspace, 'echo "$MODE $STRIPE [$STOLEN$AUTH]"; cat certs/a settings.json')).toBe(
      'test [redacted] []\namine',
    );
    expect((await workspace.install({ id: 'show', command: 'echo "$AUTH"' })).output).toBe('[redacted]\n');
    expect(area.redact('test 1 npm_abcdef sk-provider-key from-the-file')).toBe(
      'test 1 [redacted] [redacted] [redacted]',
    );
    expect(await commitOf(workspace)).toBe(area.base);
  });

  test('is never copied through a committed link', async () => {
    const outside = folder();
    const repo = repoWith();
    symlinkSync(outside, join(repo.dir, 'config'));
    repo.commit({});
    repo.write({ config: null, 'config/local': 'mine' });
    const workspace = await workspaceOf(await areaOf(repo.dir, { repos: { [repo.dir]: { files: ['config/local'] } } }));
    expect(readFileSync(join(workspace.dir, 'config/local'), 'utf8')).toBe('mine');
    expect(readdirSync(outside)).toEqual([]);
  });

  test.each(['missing.env', '../elsewhere', '.git/config'])(
    'names a file that cannot be supplied: %s',
    async (file) => {
      const repo = repoWith({ 'a.txt': 'a' });
      const opening = areaOf(repo.dir, { repos: { [repo.dir]: { files: [file] } } }).then(workspaceOf);
      await expect(opening).rejects.toThrow(UsageError);
      await expect(opening).rejects.toThrow(file);
    },
  );
});

describe('services: [postgres]', () => {
  const commands = { services: ['postgres' as const] };
  let options: Awaited<ReturnType<typeof optionsFor>>;
  let psql: string;

  beforeAll(async () => {
    options = await optionsFor(repoWith({ 'a.txt': 'a' }).dir);
    psql = `'${await postgresBinaries()}/psql' "$DATABASE_URL" -XAtqc`;
  });

  const areaWith = (mode: 'required' | 'off') =>
    openWorkArea({ ...options, config: { ...options.config, sandbox: { mode, network: 'none' } } });

  async function givesEachItsOwn(mode: 'required' | 'off'): Promise<void> {
    const area = await areaWith(mode);
    const open = (name: string, epoch = 1) => workspaceOf(area, { name: `${mode}-${name}`, commands, epoch });
    const [first, second] = await Promise.all([open('first'), open('second')]);
    const tables = `${psql} "select count(*) from pg_tables where schemaname = 'public'"`;
    expect(await shell(first, `${psql} 'create table orders ()'; ${tables}`)).toBe('1');
    expect(await shell(second, tables)).toBe('0');

    first.detach();
    const retry = await open('first', 2);
    expect(await shell(retry, tables)).toBe('1');
    await retry.stop();
    expect(readdirSync(retry.scratchDir)).not.toContain('postgres-commands');
    expect(await shell(retry, tables)).toBe('0');
    expect(await commitOf(retry)).toBe(area.base);
    await area.stopCommands();
  }

  needs('bwrap').test('gives each confined workspace an empty database', () => givesEachItsOwn('required'));
  test('gives each unconfined workspace an empty database', () => givesEachItsOwn('off'));

  test('starts unconfined where user namespaces are forbidden', async () => {
    const bin = folder();
    writeFiles(bin, { unshare: '#!/bin/sh\nexit 1\n' });
    const env = jest.replaceProperty(process, 'env', { ...process.env, PATH: `${bin}:${process.env.PATH}` });
    try {
      const area = await areaOf(options.source, { sandbox: { mode: 'off' } });
      expect(await shell(await workspaceOf(area, { commands }), `${psql} 'select 1'`)).toBe('1');
    } finally {
      env.restore();
    }
  });

  test('is there for commit hooks too', async () => {
    const repo = repoWith({ '.husky/commit-msg': `${psql} 'select current_database()' > "$1"\n` });
    const area = await openWorkArea({ ...(await optionsFor(repo.dir)), home: options.home });
    const workspace = await workspaceOf(area, { commands });
    writeFiles(workspace.dir, { 'a.txt': 'a' });
    const commit = await commitOf(workspace, 'Work', true);
    expect(await area.repository.git(['log', '-1', '--format=%s', commit])).toBe('septet_test\n');
  });

  test('can be added to a workspace in use, wants its password, and is gone with the work area', async () => {
    const area = await areaWith('off');
    expect(await shell(await workspaceOf(area), 'echo "[$DATABASE_URL]"')).toBe('[]');
    const url = await shell(await workspaceOf(area, { commands }), 'echo "$DATABASE_URL"');
    const connect = async (connectionString: string): Promise<void> => {
      const client = new Client({ connectionString });
      await client.connect().finally(() => client.end());
    };
    await connect(url);
    await expect(connect(url.replace(/:\w+@/, ':guess@'))).rejects.toThrow('password authentication failed');
    await removeWorkArea(area.dir);
    await expect(connect(url)).rejects.toThrow('ECONNREFUSED');
    expect(existsSync(area.dir)).toBe(false);
  });
});
