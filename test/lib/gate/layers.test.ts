// Large installs and the base's builds come from the cache, and must give what a clean checkout gives.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Config } from '../../../domain/config';
import { observeCommit } from '../../../lib/gate/observe';
import { canLayer } from '../../../lib/sandbox/sandbox';
import { callTool } from '../../../lib/tools/calls';
import { createToolbox } from '../../../lib/tools/toolbox';
import { removeFolder } from '../../../lib/workspace/files';
import type { WorkArea, Workspace } from '../../../lib/workspace/types';
import { needs } from '../../support/needs';
import type { Files } from '../../support/repo';
import { areaOf, edited, makeProject, summary, type Project } from './harness';

const INDEX = 'node_modules/big/index.js';
/** An install of 600 files, which each real run stamps anew. It leaves a hard link and its own path behind too. */
const setup = `mkdir -p node_modules/big && cd node_modules/big && touch $(seq 600) && pwd >place && date +%s%N >index.js && ln index.js ../../linked`;

const outputOf = async (workspace: Workspace, command: string) =>
  (await (await workspace.sandbox()).run({ command, timeoutMs: 60_000 })).output.trim();

async function seenByGate(area: WorkArea, test: string): Promise<string> {
  const commands = { setup, test: `${test}; exit 1` };
  const { failure } = await observeCommit({ area, commit: area.base, commands, protections: [], epoch: 1 });
  return failure!.log.trim();
}

needs('bwrap').describe('a large install', () => {
  let project: Project;
  let area: WorkArea;
  let stamp: string;
  const open = (name: string, command = setup) =>
    area.openWorkspace({ name, commit: area.base, commands: { setup: command }, epoch: 1 });

  beforeEach(async () => {
    project = makeProject({ 'README.md': '# Big\n' });
    area = await areaOf(project);
    stamp = await seenByGate(area, `cat ${INDEX}; echo changed by the first test >linked`);
    expect(stamp).toMatch(/^\d+$/);
  });
  afterEach(() => area.stopCommands());

  test('is changed for nobody else by a seat or a test', async () => {
    const seat = await open('code');
    seat.warmUp();
    expect(await outputOf(seat, `cat ${INDEX}; echo changed >${INDEX}; rm node_modules/big/1`)).toBe(stamp);
    await seat.stop();
    expect(await outputOf(seat, `cat ${INDEX}`)).toBe('changed');

    const show = `cat ${INDEX} node_modules/big/1; [ "$(cat node_modules/big/place)" = "$PWD/node_modules/big" ] || echo misplaced`;
    const tamperings = [
      `touch -r ${INDEX} time; echo changed >${INDEX}; touch -r time ${INDEX}`,
      'rm -r node_modules/*',
    ];
    for (const tampering of [...tamperings, 'true'])
      expect(await seenByGate(area, `${show}; ${tampering}`)).toBe(stamp);
  });

  test('can be removed, moved and linked to by the gate’s commands', async () => {
    for (const command of ['rm -r node_modules', 'mv node_modules away', `ln ${INDEX} here`]) {
      const own = await areaOf(project);
      expect(await seenByGate(own, `${command} && echo done`)).toBe('done');
      const seat = await own.openWorkspace({ name: 'code', commit: own.base, commands: { setup }, epoch: 1 });
      expect(await outputOf(seat, `${command} && echo done`).finally(() => seat.remove())).toBe('done');
    }
  });

  test('gives way to copies for a test that minds it without saying why', async () => {
    const result = `ln ${INDEX} here 2>&- || echo '<failure/>'`;
    const test = `echo "<testsuite><testcase name='links'>$(${result})</testcase></testsuite>" >out.xml`;
    const commands = { setup, test, junit: 'out.xml' };
    const seen = await observeCommit({ area, commit: area.base, commands, protections: [], epoch: 1 });
    expect(seen).toMatchObject({ tests: [{ name: 'links', status: 'passed' }], flaky: [] });
  });

  test('is open to file tools and installs, with the seat’s changes, while its jobs go on', async () => {
    const [reader, installer] = [await open('reader'), await open('installer')];
    for (const workspace of [reader, installer]) {
      await (await workspace.sandbox()).start({ id: 'server', command: 'sleep 100' });
      await outputOf(workspace, `echo changed >${INDEX}; rm node_modules/big/1`);
    }
    const options = { config: Config.parse({}), env: {}, access: 'write', install: true } as const;
    const { tools } = createToolbox({ ...options, workspace: reader, fence: async () => {} });
    const call = (name: string, args: object) =>
      callTool(tools, name, args, { id: name, signal: new AbortController().signal });
    expect((await call('read_file', { path: INDEX })).text).toBe('1\tchanged\n');
    await call('write_file', { path: 'node_modules/big/new', content: 'new' });
    await installer.install({ id: 'add', command: 'printf new >node_modules/big/new' });

    for (const workspace of [reader, installer]) {
      expect(await outputOf(workspace, `cat ${INDEX} node_modules/big/{new,2}; ls node_modules/big/1 2>&-`)).toBe(
        'changed\nnew',
      );
      expect(await (await workspace.sandbox()).list()).toMatchObject([{ id: 'server', status: 'running' }]);
    }
  });

  test('outlasts newer entries while a seat has it, and is made again if the cache is removed', async () => {
    const seat = await open('code');
    await seat.setUp();
    await Promise.all([...Array(9).keys()].map(async (n) => (await open(`other-${n}`, `mkdir out-${n}`)).setUp()));
    expect(await outputOf(seat, `cat ${INDEX}`)).toBe(stamp);

    const wasLayer = seat.layers.list().length > 0;
    await removeFolder(project.home.cacheDir);
    const again = await open('code').then(async (seat) => (await seat.reveal(INDEX), outputOf(seat, `cat ${INDEX}`)));
    expect(again).toMatch(/^\d+$/);
    expect(again === stamp).toBe(!wasLayer);
  });

  test('leaves a build folder, with its reports, in the gate’s sight', async () => {
    const report = '<testsuite><testcase name="seen"/></testsuite>';
    const commands = {
      setup: 'mkdir build; cd build; touch $(seq 600)',
      test: `echo '${report}' >build/a.xml`,
      junit: 'build/*.xml',
    };
    const { tests } = await observeCommit({ area, commit: area.base, commands, protections: [], epoch: 1 });
    expect(tests).toMatchObject([{ name: 'seen', status: 'passed' }]);
  });

  test('is not copied where the sandbox has layers', async () => {
    const seat = await open('code');
    await seat.setUp();
    const hasLayers = await canLayer('auto', project.home.cacheDir);
    expect(readdirSync(join(seat.dir, 'node_modules'))).toEqual(hasLayers ? [] : ['big']);
  });
});

/** All that the gate's commands printed for the project's HEAD, judged against its first commit. */
async function logOfHead({ repo, base, home }: Project, change: Files, test: string): Promise<string> {
  repo.git('reset', '--quiet', '--hard', base);
  const area = await areaOf({ repo, base, home } as Project);
  const commit = repo.commit(change);
  await area.repository.git(['fetch', '--quiet', repo.dir, commit]);
  const commands = { setup: existsSync(join(repo.dir, 'go.mod')) ? 'go mod download' : 'cargo fetch', test };
  await observeCommit({ area, commit: base, commands, protections: [], epoch: 1 });
  return (await observeCommit({ area, commit, commands, protections: [], epoch: 1 })).failure!.log;
}

needs('bwrap', 'cargo').describe('the base’s Rust build', () => {
  const files: Files = {
    'Cargo.toml': '[package]\nname = "shop"\nversion = "1.0.0"\nedition = "2021"\n\n[dependencies]\nitoa = "1"\n',
    'build.rs': `fn main() {
    println!("cargo:rerun-if-changed=nothing-that-matters");
    let out = std::env::var("OUT_DIR").unwrap();
    if let Ok(rate) = std::fs::read("rate.txt") { std::fs::write(out + "/rate.rs", rate).unwrap(); }
}
`,
    'nothing-that-matters': '',
    'rate.txt': '10',
    'src/lib.rs': 'pub fn tax(amount: u32) -> u32 { amount / include!(concat!(env!("OUT_DIR"), "/rate.rs")) }\n',
    'src/bin/tool.rs': 'fn main() {}\n',
    'tests/tax.rs': `#[test]
fn takes_a_tenth() { assert_eq!(itoa::Buffer::new().format(shop::tax(90)), "9"); }
#[test]
fn has_a_tool() { assert!(std::path::Path::new("target/debug/tool").exists()); }
#[test]
fn starts_clean() { std::fs::File::create_new("target/debug/deps/mark").unwrap(); }
`,
    'septet.yaml': 'gate: { build: "find src tests *.* -type f | xargs touch -d 2001-01-01; cargo test --no-run" }',
  };
  const project = makeProject(files);

  test.each<[string, Files, RegExp]>([
    ['a harmless change', { 'README.md': '# Shop\n' }, /^green/],
    ['a source file with an old timestamp', edited(files, 'src/lib.rs', 'amount /', 'amount %'), /^red: [^]*tenth/],
    ['an input that the build script does not declare', { 'rate.txt': '5' }, /^red: [^]*tenth/],
    ['a generated file that is no longer made', { 'rate.txt': null }, /^red: [^]*rate\.rs/],
    ['a program that is no longer built', { 'src/bin/tool.rs': null }, /^red: [^]*has_a_tool/],
  ])('hides nothing of %s', async (_, change, verdict) => {
    expect(summary(await project.judge(change))).toMatch(verdict);
  });

  test('saves compiling the pinned packages, and takes nothing from a judged commit', async () => {
    const test = 'ls target/debug/deps; cargo build 2>&1; sh own.sh; exit 1';
    const first = await logOfHead(project, { 'own.sh': 'touch $(ls target/debug/deps/*itoa*.rlib).planted' }, test);
    expect(first).toMatch(/libitoa[^]*Compiling shop/);
    expect(first).not.toMatch(/Compiling itoa|libshop/);
    expect(await logOfHead(project, { 'own.sh': '' }, test)).not.toContain('planted');
  });

  // As the output of a pinned package's build script would have it.
  const watch = `unit=target/debug/build/$(basename target/debug/.fingerprint/itoa-*); mkdir $unit; echo cargo:rerun-if-changed=$PWD/rate.txt >$unit/output`;
  test.each<[string, Files, string]>([
    ['is told of', { '.cargo/config.toml': '[env]\nRATE = { value = "rate.txt", relative = true }\n' }, 'true'],
    ['watches', {}, watch],
  ])('slow: is not used where a pinned package %s a file of the checkout', async (_, more, after) => {
    const test = `cargo build 2>&1; ${after}; exit 1`;
    expect(await logOfHead(makeProject({ ...files, ...more }), { 'rate.txt': '5' }, test)).toContain('Compiling itoa');
  });
});

needs('bwrap', 'go').test(
  'slow: the base’s Go build saves compiling what is unchanged, and hides nothing',
  async () => {
    const files: Files = {
      'go.mod': 'module example.com/shop\n\ngo 1.21\n',
      'kept/kept.go': 'package kept\n',
      'kept/kept_test.go': 'package kept\n\nimport "testing"\n\nfunc TestKept(t *testing.T) {}\n',
      'changed/changed.go': 'package changed\n',
    };
    const test = 'go build -v ./... 2>&1; "$(go env GOROOT)/bin/go" test ./kept; exit 1';
    const project = makeProject(files);
    const log = await logOfHead(project, { 'changed/changed.go': 'package changed\n\nvar Rate = 1\n' }, test);
    expect(log).toMatch(/^example.com\/shop\/changed\nok\s+example.com\/shop\/kept\s+\d/);

    const rate = 'package main\n\n// #include "include/rate.h"\nimport "C"\n\nfunc main() { println(C.RATE) }\n';
    const base = project.repo.commit({ 'main.go': rate, 'include/rate.h': '#define RATE 10\n' });
    expect(await logOfHead({ ...project, base }, { 'include/rate.h': '#define RATE 5\n' }, 'go run .; exit 1')).toBe(
      '5\n',
    );

    const assembly = project.repo.commit({
      'main.go': 'package main\n\nvar rate int64\n\nfunc main() { println(rate) }\n',
      'rate.s': '#include "rate.inc"\nDATA ·rate(SB)/8, $RATE\nGLOBL ·rate(SB), 16, $8\n',
      'rate.inc': '#define RATE 10\n',
    });
    const change = { 'rate.inc': '#define RATE 5\n' };
    expect(await logOfHead({ ...project, base: assembly }, change, 'go run .; exit 1')).toBe('5\n');
  },
);
