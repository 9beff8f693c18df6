import * as fs from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { SandboxSpec } from '../../../lib/sandbox/types';
import { callTool, findTool } from '../../../lib/tools/calls';
import { defineTool, type Tool } from '../../../lib/tools/types';
import { Sandboxes, type Tools } from '../../support/sandbox';

const sandboxes = new Sandboxes();
let spec: SandboxSpec;
let tools: Tools;
beforeAll(() => (tools = sandboxes.tools((spec = sandboxes.spec()), { install: true })));
afterAll(() => sandboxes.clear());

/** What a call is read as, without running it. */
async function read(name: string, args: unknown, among: Tool[] = tools.tools): Promise<unknown> {
  const echoes = among.map((tool) => ({
    ...tool,
    run: async (it: unknown) => ({ text: JSON.stringify([tool.name, it]) }),
  }));
  return JSON.parse((await callTool(echoes, name, args, { id: '', signal: new AbortController().signal })).text);
}
const text = async (name: string, args: object) => (await tools.call(name, args)).text;
const EDIT = { old_text: 'a', new_text: 'b' };
const PATCH = '*** Begin Patch\n*** Delete File: f\n*** End Patch';

test.each<[string, unknown, string, object]>([
  [
    'read_file',
    { path: 'f', start_line: '1', end_line: ' 5 ' },
    'read_file',
    { path: 'f', start_line: 1, end_line: 5 },
  ],
  ['Read', { file_path: 'f', offset: 10, limit: '5' }, 'read_file', { path: 'f', start_line: 10, end_line: 14 }],
  ['read', { filePath: 'f', offset: 0, limit: 0 }, 'read_file', { path: 'f', start_line: 1 }],
  [
    'str_replace_editor',
    { command: 'view', path: 'f', view_range: [3, -1] },
    'read_file',
    { path: 'f', start_line: 3 },
  ],
  ['repo_browser.open_file', { path: 'f', line_start: 2, line_end: 'None' }, 'read_file', { path: 'f', start_line: 2 }],
  ['shell', { cmd: 'ls', timeout: '30' }, 'shell', { cmd: 'ls', timeout: 30 }],
  ['shell', { cmd: 'ls', cwd: null, description: 'List', unknown: null }, 'shell', { cmd: 'ls' }],
  ['shell', { cmd: 'ls', cwd: '', timeout: '', env: {} }, 'shell', { cmd: 'ls' }],
  ['Bash', { command: 'ls', timeout: 120000, run_in_background: 'False' }, 'shell', { cmd: 'ls', timeout: 120 }],
  ['shell', { cmd: 'ls', timeout: 3000 }, 'shell', { cmd: 'ls', timeout: 3000 }],
  ['shell', { cmd: 'ls', timeout: '2 minutes' }, 'shell', { cmd: 'ls', timeout: 120 }],
  [
    'functions.shell:0',
    { command: ['bash', '-lc', 'a | b'], workdir: 'd', timeout_ms: 500 },
    'shell',
    { cmd: 'a | b', cwd: 'd', timeout: 0.5 },
  ],
  ['shell<|channel|>commentary', { cmd: ['rg', "it's $x", '*.ts'] }, 'shell', { cmd: `rg 'it'\\''s $x' '*.ts'` }],
  ['container.exec', { cmd: '["ls", "-l"]' }, 'shell', { cmd: 'ls -l' }],
  ['shell', { command: 'git', args: ['status'] }, 'shell', { cmd: 'git status' }],
  ['shell', { cmd: '[ "x" ]' }, 'shell', { cmd: '[ "x" ]' }],
  ['shell', { cmd: 'true', command: 'true' }, 'shell', { cmd: 'true' }],
  ['execute_command', { command: 'ls', requires_approval: false, task_progress: '- [ ] a' }, 'shell', { cmd: 'ls' }],
  [
    'run_shell_command',
    { command: 'serve', is_background: true, dir_path: 'd' },
    'run_background_job',
    { cmd: 'serve', cwd: 'd' },
  ],
  ['shell', JSON.stringify(JSON.stringify({ cmd: 'ls' })), 'shell', { cmd: 'ls' }],
  ['shell', { name: 'shell', arguments: '{"cmd": "ls"}' }, 'shell', { cmd: 'ls' }],
  ['shell', '```json\n{"cmd": "a,}\n\tb \\" c",}\n```', 'shell', { cmd: 'a,}\n\tb " c' }],
  ['install', { command: ['npm', 'i', 'ms'] }, 'install', { cmd: 'npm i ms' }],
  ['run_background_job', { command: 'a', recall: 'true' }, 'run_background_job', { cmd: 'a', recall: true }],
  ['list_background_jobs', 'null', 'list_background_jobs', {}],
  ['BashOutput', { bash_id: 'job_1', filter: 'x', tail: 0 }, 'view_background_job', { job_id: 'job_1', pattern: 'x' }],
  [
    'wait_background_job',
    { jobId: 'job_1', port: '8080', pattern: '' },
    'wait_background_job',
    { job_id: 'job_1', port: 8080 },
  ],
  ['wait_background_job', { id: 'job_1', port: '${PORT}' }, 'wait_background_job', { job_id: 'job_1', port: '$PORT' }],
  ['wait_background_job', { id: 'job_1', port: 0 }, 'wait_background_job', { job_id: 'job_1' }],
  [
    'Grep',
    { pattern: 'a', '-i': true, '-A': 3, '-B': '1', '-n': true, output_mode: 'content' },
    'search',
    { pattern: '(?i)a', context: 3 },
  ],
  [
    'grep_search',
    { query: 'a(', isRegexp: false, include: ['*.ts', '*.js'] },
    'search',
    { pattern: 'a\\(', glob: '{*.ts,*.js}' },
  ],
  ['search', { pattern: 404, path: 'undefined', glob: '*.a, *.b' }, 'search', { pattern: '404', glob: '{*.a,*.b}' }],
  ['Glob', { pattern: '**/*.ts' }, 'list_files', { glob: '**/*.ts' }],
  ['Write', { file_path: 'f', content: '' }, 'write_file', { path: 'f', content: '' }],
  ['write_file', { path: 'f', content: '{"a": null}' }, 'write_file', { path: 'f', content: '{"a": null}' }],
  ['write_file', { path: 'f.json', content: { a: 1 } }, 'write_file', { path: 'f.json', content: '{\n  "a": 1\n}\n' }],
  [
    'Edit',
    { file_path: 'f', old_string: 'null', new_string: '', replace_all: 'true' },
    'edit_file',
    { path: 'f', old_text: 'null', new_text: '', replace_all: true },
  ],
  [
    'edit',
    { path: 'f', edits: '[{"oldText": "a", "newText": "b\n"}]' },
    'edit_file',
    { path: 'f', edits: [{ old_text: 'a', new_text: 'b\n' }] },
  ],
  ['edit', { path: 'f', edits: [JSON.stringify(EDIT)] }, 'edit_file', { path: 'f', edits: [EDIT] }],
  ['MultiEdit', { path: 'f', old_text: '', new_text: '', edits: EDIT }, 'edit_file', { path: 'f', edits: [EDIT] }],
  ['edit_file', { path: 'f', ...EDIT, edits: [] }, 'edit_file', { path: 'f', ...EDIT }],
  [
    'multi_replace_string_in_file',
    { replacements: [{ filePath: 'f', ...EDIT }] },
    'edit_file',
    { path: 'f', edits: [{ path: 'f', ...EDIT }] },
  ],
  ['apply_patch', { input: PATCH }, 'apply_patch', { patch: PATCH }],
  ['apply_patch', PATCH, 'apply_patch', { patch: PATCH }],
  ['apply_patch', { operation: { type: 'delete_file', path: 'f' } }, 'apply_patch', { patch: PATCH }],
])('%s %j is understood', async (name, sent, tool, args) => {
  expect(await read(name, sent)).toEqual([tool, args]);
});

test.each<[string, unknown, string]>([
  ['shell', { cmd: 'rm -r a', dry_run: true }, 'does not take dry_run. It takes: cmd, cwd, timeout'],
  ['shell', { cmd: 'a', env: { A: '1' } }, 'does not take env'],
  ['shell', { cmd: 'a', command: 'b' }, 'given twice'],
  ['shell', { cmd: ['cd a', 'rm b'] }, 'expected string'],
  ['shell', { cmd: ['ls', '|', 'wc'] }, 'expected string'],
  ['shell', { cmd: 'a', timeout: 7200 }, 'at most 3600 seconds'],
  ['shell', { cmd: 'a', timeout: 'soon' }, 'expected number'],
  ['shell', { cmd: null }, 'expected string'],
  ['shell', '{"cmd": "rm -r build/cache', 'not valid JSON'],
  ['shell', '{"cmd": "a"}{"cmd": "b"}', 'not valid JSON'],
  ['shell', [{ cmd: 'a' }, { cmd: 'b' }], 'one JSON object'],
  ['write_file', { path: 'f', content: 'a', append: true }, 'does not take append'],
  ['write_file', { path: 'f', content: 'a', overwrite: false }, 'does not take overwrite'],
  ['write_file', { path: 'f', content: null }, 'expected string'],
  ['edit_file', { path: 'f', ...EDIT, replace_all: 'yes' }, 'expected boolean'],
  ['edit_file', { path: 'f', edits: [{ ...EDIT, regex: true }] }, 'regex'],
  ['read_file', { path: 'f', start_line: '1.5' }, 'start_line'],
  ['wait_background_job', { job_id: 'job_1', port: '$(reboot)' }, 'port'],
  ['str_replace_editor', { command: 'undo_edit', path: 'f' }, 'There is no tool'],
  ['constructor', {}, 'There is no tool'],
])('%s %j is not guessed at', async (name, sent, why) => {
  await expect(read(name, sent)).rejects.toMatchObject({ name: 'ToolError', message: expect.stringContaining(why) });
});

test('a seat that only reads can write under no name', async () => {
  const reading = sandboxes.tools(spec, { access: 'read' }).tools;
  expect(findTool(reading, 'Read')?.readOnly).toBe(true);
  for (const name of ['Bash', 'Write', 'apply_patch', 'str_replace_editor']) {
    await expect(read(name, { command: 'create', path: 'f', file_text: '' }, reading)).rejects.toThrow('no tool');
  }
});

test("a form's values may be written another way, and its rules hold", async () => {
  const finding = z.object({ severity: z.enum(['major']), line: z.int(), command: z.string().min(1).optional() });
  const parameters = z.object({ findings: z.array(finding), done: z.boolean() });
  const form = [defineTool({ name: 'submit', description: '', parameters, run: async () => ({ text: '' }) })];
  expect(
    await read('submit', { findings: '[{"severity":"major","line":"3","command":null}]', done: 'true' }, form),
  ).toEqual(['submit', { findings: [{ severity: 'major', line: 3 }], done: true }]);
  const one = (more: object) => [{ severity: 'major', line: 1, ...more }];
  for (const findings of [null, '', 'none', one({ severity: 'Major' }), one({ command: '' }), one({ line: null })]) {
    await expect(read('submit', { findings, done: true }, form)).rejects.toThrow('Wrong arguments');
  }
});

test('a tool that only reads says what it ignored, and takes absolute paths and globs', async () => {
  fs.mkdirSync(join(spec.dir, 'pkg/src'), { recursive: true });
  fs.writeFileSync(join(spec.dir, 'pkg/src/a.ts'), 'one\ntwo\n');
  expect(await text('read_file', { path: `file://${encodeURI(spec.dir)}/pkg/src/a.ts`, encoding: 'utf8' })).toMatch(
    /^1\tone\n2\ttwo\n\[Ignored: read_file does not take encoding/,
  );
  for (const args of [
    { glob: `${spec.dir}/pkg/**/*.ts` },
    { glob: './pkg/src/*' },
    { path: 'pkg', glob: 'src/*.ts' },
  ]) {
    expect(await text('list_files', args)).toBe('pkg/src/a.ts');
  }
  expect(await text('search', { pattern: 'one\\ntwo' })).toBe('pkg/src/a.ts:1:one\npkg/src/a.ts:2:two');
  expect(await text('search', { pattern: '(?<=t)wo' })).toBe('pkg/src/a.ts:2:two');
});

test.each([8_000, 3_000_000])('search shows a match after %i bytes of one line', async (bytes) => {
  fs.writeFileSync(join(spec.dir, 'a:1:b.js'), `above\n${'한'.repeat(bytes / 3)} needle ${'y'.repeat(900)}\n`);
  expect(await text('search', { pattern: 'needle', context: 1 })).toMatch(
    /^a:1:b.js-1-above\na:1:b.js:2:… \[\d+ more characters\]한{40,} needle y+… \[\d+ more characters\]$/,
  );
});

test('a wait takes $PORT', async () => {
  const serve = `node -e "require('net').createServer((s) => s.on('error', () => {})).listen(process.env.PORT, '127.0.0.1')"`;
  const [job_id] = /job_\w+/.exec(
    await text('run_background_job', { cmd: `until [ -e go ]; do sleep 0.02; done; ${serve}` }),
  )!;
  expect(await text('wait_background_job', { job_id, port: '$PORT', timeout: 0.1 })).toContain('timed out');
  fs.writeFileSync(join(spec.dir, 'go'), '');
  expect(await text('wait_background_job', { job_id, port: '$PORT' })).toContain('It is ready.');
});
