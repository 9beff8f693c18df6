import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { UsageError } from '../../domain/errors';
import { type EvalTask, layOver, readTasks } from '../../infra/eval-tasks';
import { needs } from '../support/needs';
import { type Files, writeFiles } from '../support/repo';

const ROOT = join(__dirname, '../..');
const SHIPPED = join(ROOT, 'eval/tasks');
const scratch = mkdtempSync(join(tmpdir(), 'septet eval '));
const newFolder = (): string => mkdtempSync(join(scratch, 'é-'));
afterAll(() => rmSync(scratch, { recursive: true }));

describe('the shipped tasks', () => {
  // Each task's hidden tests have one named basic, for what the task plainly asks.
  const LANGUAGES = [
    { marker: '.json', program: 'node', visible: 'node --test', basicPassed: /^ok \d+ - basic|✔ basic/m },
    { marker: '.go', program: 'go', visible: 'go test ./...', basicPassed: /PASS: TestBasic/ },
    { marker: '.toml', program: 'cargo', visible: 'cargo test --offline --tests', basicPassed: /basic \.\.\. ok/ },
    { marker: '.py', program: 'python3', visible: 'python3 -m unittest', basicPassed: /test_basic .* ok/ },
  ];
  const tasks = readTasks(SHIPPED);
  const languageOf = (task: EvalTask) =>
    LANGUAGES.find(({ marker }) => readdirSync(join(task.dir, 'repo')).some((file) => file.endsWith(marker)))!;

  function run(command: string, cwd: string): { passed: boolean; output: string } {
    const { status, stdout, stderr } = spawnSync(command, { cwd, shell: true, encoding: 'utf8' });
    return { passed: status === 0, output: stdout + stderr };
  }

  test('there are ten, in four languages', () => {
    expect(tasks).toHaveLength(10);
    expect(new Set(tasks.map(languageOf))).toEqual(new Set(LANGUAGES));
  });

  for (const task of tasks) {
    const { program, visible, basicPassed } = languageOf(task);

    needs(program).test(`${task.name}: both solutions look right, and the hidden tests pass only the reference`, () => {
      for (const solution of ['reference', 'naive'] as const) {
        const dir = newFolder();
        layOver(task, 'repo', dir);
        layOver(task, solution, dir);
        expect(run(visible, dir)).toEqual({ passed: true, output: expect.any(String) });
        layOver(task, 'hidden', dir);
        const expected = { passed: solution === 'reference', output: expect.stringMatching(basicPassed) };
        expect(run(task.test, dir)).toEqual(expected);
      }
    });
  }

  test('npm packs every file of them', () => {
    const copy = newFolder();
    const { name, version, files } = jest.requireActual('../../package.json');
    writeFiles(copy, { 'package.json': JSON.stringify({ name, version, files }) });
    execFileSync('cp', ['-R', join(ROOT, 'eval'), copy]);
    const [packed] = JSON.parse(execFileSync('npm', ['pack', '--dry-run', '--json'], { cwd: copy, encoding: 'utf8' }));
    const shipped = readdirSync(join(ROOT, 'eval'), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(ROOT, join(entry.parentPath, entry.name)));
    expect(packed.files.map((file: { path: string }) => file.path).sort()).toEqual([...shipped, 'package.json'].sort());
  });
});

describe('a folder of tasks', () => {
  const TASK = {
    'task.md': '\uFEFF할 일\r\nÇa va\r\n',
    'task.yaml': 'test: sh t.sh',
    'repo/gitignore': 'out',
    'hidden/t.sh': '',
  };

  function folderWith(tasks: Record<string, Files>): string {
    const dir = newFolder();
    for (const [name, changes] of Object.entries(tasks)) {
      writeFiles(join(dir, name), TASK);
      writeFiles(join(dir, name), changes);
    }
    return dir;
  }

  test('is read in order, without loose files and hidden folders', () => {
    const dir = folderWith({ b: {}, a: { 'task.yaml': 'test: make\r\ntimeout: 10s' } });
    writeFiles(dir, { 'README.md': '', '.git/HEAD': '' });
    expect(readTasks(dir)).toEqual([
      { name: 'a', dir: join(dir, 'a'), text: '할 일\nÇa va', test: 'make', timeout: 10_000 },
      { name: 'b', dir: join(dir, 'b'), text: '할 일\nÇa va', test: 'sh t.sh', timeout: 300_000 },
    ]);
  });

  test('a layer gets its .gitignore back, and brings no history, which could hold the answer', () => {
    const target = newFolder();
    layOver(readTasks(folderWith({ a: { 'repo/.git/HEAD': '' } }))[0]!, 'repo', target);
    expect(readdirSync(target)).toEqual(['.gitignore']);
  });

  test.each<[Files, RegExp]>([
    [{ 'task.md': null, hidden: null }, /lacks task\.md, hidden\//],
    [{ repo: null }, /lacks repo\//],
    [{ 'hidden/t.sh': null }, /hidden holds no tests/],
    [{ 'task.md': ' \n' }, /task\.md is empty/],
    [{ 'task.yaml': '' }, /task\.yaml:1: test: missing/],
    [{ 'task.yaml': 'test: make\ncommand: x' }, /task\.yaml:2: command: unknown key/],
  ])('with %j is refused, and each such task named', (changes, message) => {
    const read = (): unknown => readTasks(folderWith({ bad: changes, good: {}, worse: changes }));
    expect(read).toThrow(UsageError);
    expect(read).toThrow(/^The task bad is malformed: .*\nThe task worse is malformed: .*$/);
    expect(read).toThrow(message);
  });

  test('is refused if it is missing, empty, or itself a task', () => {
    expect(() => readTasks(join(scratch, 'none'))).toThrow('is not a folder');
    expect(() => readTasks(newFolder())).toThrow('holds no task');
    expect(() => readTasks(join(folderWith({ a: {} }), 'a'))).toThrow('is one task');
  });
});
