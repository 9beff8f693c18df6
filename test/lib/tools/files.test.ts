import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import type { SandboxSpec } from '../../../lib/sandbox/types';
import { applyEdit } from '../../../lib/tools/edit';
import { Sandboxes, type Tools } from '../../support/sandbox';

const sandboxes = new Sandboxes();
let spec: SandboxSpec;
let tools: Tools;
beforeEach(() => (tools = sandboxes.tools((spec = sandboxes.spec()))));
afterEach(() => sandboxes.clear());

function put(path: string, content: string | Buffer): string {
  const file = join(spec.dir, path);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
  return file;
}
const text = async (name: string, args: object) => (await tools.call(name, args)).text;
const edit = (old_text: string, new_text: string, id?: string) =>
  tools.call('edit_file', { path: 'f', old_text, new_text }, id);
const latin1 = (source: string) => Buffer.from(source, 'latin1');

describe('edit_file', () => {
  test.each<[string, string | Buffer, string, string, string | Buffer]>([
    ['gives new lines the CRLF of the file', 'a\r\nb\r\nc\r\n', 'a\nb', 'a\nx\ny', 'a\r\nx\r\ny\r\nc\r\n'],
    ['gives them CRLF on a last line without one', 'a\r\nb', 'b', 'b\nc', 'a\r\nb\r\nc'],
    ['gives them the LF of the file', 'a\nb\n', 'a\r\nb', 'x\r\ny', 'x\ny\n'],
    ['never parts a CR from its LF', 'a\r\nb\r\nc\r\n', '\nb\n', '\n', 'a\r\nc\r\n'],
    ['leaves mixed endings alone', 'a\nb\r\nc\n', 'b', 'x\ny', 'a\nx\r\ny\r\nc\n'],
    [
      'keeps CR in a match that ignores spaces',
      '\tif (a) { \r\n\t\tb;\r\n\t}\r\n',
      '  if (a) {\n    b;',
      '  if (a) {\n    c;\n    d;',
      '\tif (a) { \r\n\t\tc;\r\n\t\td;\r\n\t}\r\n',
    ],
    [
      'indents new lines as the file does',
      '    if a:\n        b\n',
      'if a:\n    b\n',
      'if a:\n    if c:\n        b\n',
      '    if a:\n        if c:\n            b\n',
    ],
    [
      'gives a deeper line tabs',
      'f {\n\ta\n}\n',
      '    a',
      '    if {\n        a\n    }',
      'f {\n\tif {\n\t\ta\n\t}\n}\n',
    ],
    [
      'counts levels of two spaces',
      '\ta\n\t\tb\n',
      '  a\n    b',
      '  a\n      b\n       * c',
      '\ta\n\t\t\tb\n\t\t\t * c\n',
    ],
    ['gives tabs where old_text was not indented', '\t\ta\n\t\tb\n', 'a\nb', 'a\n    b', '\t\ta\n\t\t\tb\n'],
    ['gives tabs after an exact match', 'f {\n\ta\n}\n', 'a', 'if {\n        a\n    }', 'f {\n\tif {\n\t\ta\n\t}\n}\n'],
    ['leaves the spaces of a long string', 'f {\n\ta\n}\n', 'a', '`\n    b: 1`', 'f {\n\t`\n    b: 1`\n}\n'],
    [
      'gives tabs though a comment has spaces',
      `/*\n  x\n*/\n${'\tc\n'.repeat(20)}a`,
      'a',
      'a\n    b',
      `/*\n  x\n*/\n${'\tc\n'.repeat(20)}a\n\tb`,
    ],
    ['turns tabs to spaces on request', '\ta\n', '\ta', '    a', '    a\n'],
    ['gives a deeper line spaces', 'f:\n  a\n', '\ta', '\tif:\n\t\ta', 'f:\n  if:\n    a\n'],
    ['keeps the BOM and accents', '\ufeffcafé = 1\n', 'café = 1', 'café = 2', '\ufeffcafé = 2\n'],
    ['keeps the BOM in a match that ignores spaces', '\ufeffa\nb\n', ' a\n b', ' c\n b', '\ufeffc\nb\n'],
    ['keeps Latin-1 bytes', latin1('caf\xe9\nx = 1\n\xff'), 'x = 1', 'x = 2', latin1('caf\xe9\nx = 2\n\xff')],
    ['writes Korean whole', '가 à\n', '가', '계획'.repeat(40_000), `${'계획'.repeat(40_000)} à\n`],
    ['takes $ literally', 'a\n', 'a', "$& $' $1", "$& $' $1\n"],
    ['prefers the exact match', 'a b\n  a  \n', 'a  ', 'c', 'a b\n  c\n'],
  ])('%s', async (_name, before, oldText, newText, after) => {
    const file = put('f', before);
    await edit(oldText, newText);
    expect(fs.readFileSync(file).toString('latin1')).toBe(Buffer.from(after).toString('latin1'));
  });

  test('keeps every byte outside the match', () => {
    const noise = fc.uint8Array().map((bytes) => Buffer.from(bytes));
    const property = fc.property(noise, noise, (before, after) => {
      const around = (middle: string) => Buffer.concat([before, Buffer.from(middle), after]);
      expect(applyEdit(around('the needle'), { old_text: 'the needle', new_text: 'a pin' }).bytes).toEqual(
        around('a pin'),
      );
    });
    fc.assert(property, { seed: 3, numRuns: 500 });
  });

  test.each<[string | Buffer, string, string, string]>([
    ['x\ny\nx\n', 'x', 'z', 'at lines 1, 3'],
    ['aaa', 'aa', 'b', 'more than once'],
    ['  x\n\tx\n', '    x', 'z', 'at lines 1, 2'],
    ['a\n', 'a', 'a', 'the same'],
    ['if a:\n  b\nc\n', 'if a:\nb', 'if a:\nd', 'copy them exactly'],
    [latin1('caf\xe9 x'), 'x', 'é', 'not UTF-8'],
    [
      'one\nconst total = sum(items);\ntwo\n',
      'const total = sum(item);',
      'z',
      'nearest text is:\n2\tconst total = sum(items);',
    ],
    [Buffer.from('\ufeffabc', 'utf16le'), 'a', 'b', 'UTF-16'],
  ])('leaves %j as it is when it cannot replace %j', async (before, oldText, newText, advice) => {
    const file = put('f', before);
    await expect(edit(oldText, newText)).rejects.toThrow(advice);
    expect(fs.readFileSync(file)).toEqual(Buffer.from(before));
  });

  test('makes several edits in order and in several files, or none', async () => {
    const files = [put('f', 'a a\r\nb\r\na\r\nb\n'), put('g', 'x')];
    const contents = () => files.map((file) => fs.readFileSync(file, 'utf8'));
    const edits = [
      { old_text: 'a\nb', new_text: 'c\nd', replace_all: true },
      { old_text: 'a c', new_text: 'e' },
      { path: 'g', old_text: 'x', new_text: 'y' },
    ];
    const wrong = { old_text: 'd', new_text: 'z', expected_replacements: 3 };
    await expect(text('edit_file', { path: 'f', edits: [...edits, wrong] })).rejects.toThrow(/edit 4 of 4.* matches 2/);
    expect(contents()).toEqual(['a a\r\nb\r\na\r\nb\n', 'x']);
    expect(await text('edit_file', { path: 'f', edits })).toContain('in 2 places');
    expect(contents()).toEqual(['e\r\nd\r\nc\r\nd\n', 'y']);
  });

  test('replaces every occurrence as a plain replacement would, whatever the line endings', () => {
    const some = (minLength: number) => fc.string({ unit: fc.constantFrom('a', 'b', '\n'), minLength });
    const property = fc.property(some(0), some(1), some(0), (around, old_text, new_text) => {
      fc.pre(old_text !== new_text);
      const file = `\n${around}${old_text}${around}${old_text}`;
      const crlf = (source: string) => source.replaceAll('\n', '\r\n');
      const { bytes } = applyEdit(Buffer.from(crlf(file)), { old_text, new_text, replace_all: true });
      expect(bytes.toString()).toBe(crlf(file.replaceAll(old_text, new_text)));
    });
    fc.assert(property, { seed: 5, numRuns: 500 });
  });

  // Not timed: quadratic work would take minutes.
  test('fits 100,000 lines to the file', () => {
    const lines = (indent: string, word: string) =>
      Array.from({ length: 100_000 }, () => `${indent}${word}\n`).join('');
    const edit = { old_text: `${lines('    ', 'a')}end`, new_text: `${lines('        ', 'b')}end` };
    const { bytes } = applyEdit(Buffer.from(`${lines('\t', 'a').repeat(2)}end`), edit);
    expect(bytes.toString() === `${lines('\t', 'a')}${lines('\t\t', 'b')}end`).toBe(true);
  });

  test('creates a file from an empty old_text, and replaces none', async () => {
    await edit('', 'a');
    await expect(edit('', 'b')).rejects.toThrow('old_text is empty');
    await expect(text('edit_file', { path: 'f', old_text: 'a', new_text: null })).rejects.toThrow('Give either');
    expect(fs.readFileSync(join(spec.dir, 'f'), 'utf8')).toBe('a');
  });

  test('tells the model to stop guessing at the third failure in a row', async () => {
    put('f', 'a');
    await expect(edit('x', 'b')).rejects.not.toThrow('Stop guessing');
    await expect(edit('y', 'b')).rejects.not.toThrow('Stop guessing');
    await expect(edit('z', 'b')).rejects.toThrow('Stop guessing');
  });

  test('keeps the mode and a link, and leaves another name of the same bytes alone', async () => {
    const file = put('real', 'a');
    const cached = join(sandboxes.folder(), 'cached');
    fs.chmodSync(file, 0o775);
    fs.linkSync(file, cached);
    fs.symlinkSync('real', join(spec.dir, 'f'));
    await edit('a', 'b');
    expect([fs.readFileSync(file, 'utf8'), fs.readFileSync(cached, 'utf8')]).toEqual(['b', 'a']);
    expect(fs.statSync(file).mode & 0o777).toBe(0o775);
    expect(fs.readlinkSync(join(spec.dir, 'f'))).toBe('real');
  });

  test('is applied once when a new worker repeats the call', async () => {
    const file = put('f', 'a');
    const first = await edit('a', 'ab', 'call');
    tools = sandboxes.tools(spec);
    expect(await edit('a', 'ab', 'call')).toEqual(first);
    expect(fs.readFileSync(file, 'utf8')).toBe('ab');
  });

  test.each([1, 2])('is applied once when the worker died before rename %i', async (fatal) => {
    const file = put('f', 'a');
    const real = jest.requireActual<typeof fs>('node:fs');
    const { renameSync } = real;
    let renames = 0;
    const spy = jest.spyOn(real, 'renameSync').mockImplementation((from, to) => {
      if (++renames === fatal) throw new Error('died');
      renameSync(from, to);
    });
    await expect(edit('a', 'ab', 'call').finally(() => spy.mockRestore())).rejects.toThrow('died');
    expect(fs.readFileSync(file, 'utf8')).toBe('a');
    await edit('a', 'ab', 'call');
    expect([fs.readFileSync(file, 'utf8'), fs.readdirSync(spec.dir)]).toEqual(['ab', ['f']]);
  });

  test('writes nothing for a stale attempt', async () => {
    const file = put('f', 'a');
    tools = sandboxes.tools(spec, { fence: () => Promise.reject(new Error('stale')) });
    await expect(edit('a', 'b')).rejects.toThrow('stale');
    await expect(tools.call('write_file', { path: 'f', content: 'b' })).rejects.toThrow('stale');
    expect(fs.readFileSync(file, 'utf8')).toBe('a');
  });
});

test('write_file makes folders, and keeps the BOM and line endings of a file that it replaces', async () => {
  await tools.call('write_file', { path: 'new/한 글/f', content: 'a\n' });
  expect(fs.readFileSync(join(spec.dir, 'new/한 글/f'), 'utf8')).toBe('a\n');
  const file = put('old', '\ufeffa\r\n');
  await tools.call('write_file', { path: file, content: 'b\nc\n' });
  expect(fs.readFileSync(file, 'utf8')).toBe('\ufeffb\r\nc\r\n');
  await expect(tools.call('write_file', { path: 'old/under', content: '' })).rejects.toMatchObject({
    name: 'ToolError',
  });
  await expect(tools.call('write_file', { path: 'new', content: '' })).rejects.toThrow('is a folder');
});

test('write_file does not write back what reading a Latin-1 file could not decode', async () => {
  put('f', latin1('caf\xe9'));
  const content = (await text('read_file', { path: 'f' })).slice(2);
  await expect(tools.call('write_file', { path: 'f', content })).rejects.toThrow('Use edit_file');
});

describe('read_file', () => {
  test('reads ranges, the same with a BOM and CRLF', async () => {
    put('f', '\ufeff하나\r\ntwo\r\nthree\r\n');
    expect(await text('read_file', { path: 'f' })).toBe('1\t하나\n2\ttwo\n3\tthree\n');
    expect(await text('read_file', { path: 'f', start_line: 2, end_line: 2 })).toBe('2\ttwo\n');
    await expect(text('read_file', { path: 'f', start_line: 9 })).rejects.toThrow('only 3 lines');
  });

  test('cuts long files and long lines, and says where to go on', async () => {
    put('f', `${'y'.repeat(9_000)}\n${'x\n'.repeat(5_000)}`);
    expect(await text('read_file', { path: 'f' })).toMatch(/\[7000 more characters\][^]*go on with start_line 2001\]$/);
  });

  test('refuses at once what is not a text file of fair size', async () => {
    put('binary', Buffer.from([1, 0, 2]));
    fs.truncateSync(put('huge', ''), 2 ** 30);
    execFileSync('mkfifo', [join(spec.dir, 'pipe')]);
    const advice = {
      binary: 'is binary',
      huge: 'over 20 MB',
      pipe: 'not a regular',
      missing: 'no file',
      '.': 'is a folder',
    };
    for (const [path, expected] of Object.entries(advice))
      await expect(text('read_file', { path })).rejects.toThrow(expected);
  });
});

describe.each(['auto', 'off'] as const)('with sandbox mode %s', (mode) => {
  beforeEach(() => (tools = sandboxes.tools((spec = sandboxes.spec({ mode })))));

  test('search and list_files skip what git ignores, whatever is ignored above the workspace', async () => {
    put('../.gitignore', '*');
    put('.git/config', 'needle');
    put('.gitignore', 'built/\n');
    put('built/out.js', 'needle');
    put('src/한 글.ts', 'a\r\n--needle\r\n');
    put('.hidden', 'needle');
    expect(await text('list_files', {})).toBe('.gitignore\n.hidden\nsrc/한 글.ts');
    expect(await text('list_files', { path: 'built' })).toBe('built/out.js');
    expect(await text('search', { pattern: 'needle$' })).toBe('.hidden:1:needle\nsrc/한 글.ts:2:--needle');
    expect(await text('search', { pattern: '--n', glob: '*.ts', context: 1 })).toBe(
      'src/한 글.ts-1-a\nsrc/한 글.ts:2:--needle',
    );
    expect(await text('search', { pattern: 'needle', glob: '**/config' })).toBe('No matches.');
    await expect(text('search', { pattern: '(' })).rejects.toThrow('unclosed group');
    await expect(text('search', { pattern: 'a', path: 'nowhere' })).rejects.toThrow('There is no nowhere');
  });

  test('search stops at its limit', async () => {
    put('f', 'match\n'.repeat(100_000));
    expect((await text('search', { pattern: 'match' })).split('\n').slice(199)).toEqual([
      'f:200:match',
      expect.stringContaining('narrow'),
    ]);
  });

  test("no file tool leaves the workspace or enters git's metadata", async () => {
    const outside = sandboxes.folder();
    fs.writeFileSync(join(outside, 'f'), 'private');
    put('.git/f', 'private');
    const links = {
      out: outside,
      file: join(outside, 'f'),
      dangling: join(outside, 'new'),
      meta: '.git',
      loop: 'loop',
    };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, join(spec.dir, name));
    const paths = [
      '../f',
      join(outside, 'f'),
      'out/f',
      'out/new/f',
      'file',
      'dangling',
      'loop',
      '.git/f',
      'meta/f',
      'a/.GIT/f',
      'a\0',
    ];
    for (const path of paths) {
      const calls = {
        read_file: {},
        list_files: {},
        search: { pattern: 'p' },
        write_file: { content: '' },
        edit_file: { old_text: 'p', new_text: '' },
        apply_patch: { path: null, patch: `*** Begin Patch\n*** Add File: ${path}\n+a\n*** End Patch` },
      };
      for (const [name, args] of Object.entries(calls)) {
        await expect(tools.call(name, { path, ...args })).rejects.toMatchObject({ name: 'ToolError' });
      }
    }
    expect(await text('search', { pattern: 'private' })).toBe('No matches.');
    expect([fs.readdirSync(outside), fs.readFileSync(join(outside, 'f'), 'utf8')]).toEqual([['f'], 'private']);
  });
});
