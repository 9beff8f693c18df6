import * as fs from 'node:fs';
import { join } from 'node:path';
import { structuredPatch } from 'diff';
import fc from 'fast-check';
import { quote } from '../../../domain/text/shell';
import type { SandboxSpec } from '../../../lib/sandbox/types';
import { applyHunks } from '../../../lib/tools/patch/hunks';
import { parsePatch } from '../../../lib/tools/patch/parse';
import { writeFiles } from '../../support/repo';
import { Sandboxes, type Tools } from '../../support/sandbox';

const sandboxes = new Sandboxes();
let spec: SandboxSpec;
let tools: Tools;
beforeEach(() => (tools = sandboxes.tools((spec = sandboxes.spec()))));
afterEach(() => sandboxes.clear());

const patchOf = (body: string) => `*** Begin Patch\n${body}\n*** End Patch`;
const apply = (body: string, id?: string) => tools.call('apply_patch', { patch: patchOf(body) }, id);
const patched = (file: string | Buffer, hunks: string) =>
  applyHunks(Buffer.from(file), parsePatch(patchOf(`*** Update File: f\n${hunks}`))[0]!.hunks);
/** Every entry of the workspace, so that a draft or a folder that is left behind shows. */
const everything = () =>
  Object.fromEntries(
    fs.readdirSync(spec.dir, { recursive: true, encoding: 'utf8' }).map((name) => {
      const path = join(spec.dir, name);
      return [name, fs.lstatSync(path).isFile() ? fs.readFileSync(path, 'latin1') : '-'];
    }),
  );
const latin1 = (text: string) => Buffer.from(text, 'latin1');

test.each<[string, string | Buffer, string, string | Buffer]>([
  ['keeps the BOM and CRLF', '\ufeffé\r\nb\r\n', '-é\n+è\n+x\n b', '\ufeffè\r\nx\r\nb\r\n'],
  ['keeps mixed endings', 'a\nb\r\nc\n', ' a\n b\n+x\n c', 'a\nb\r\nx\r\nc\n'],
  ['keeps Latin-1 bytes', latin1('caf\xe9\nx\n'), '-x\n+y', latin1('caf\xe9\ny\n')],
  ['keeps the lack of a last line break', 'a\r\nb', ' b\n+c', 'a\r\nb\r\nc'],
  ['appends lines that have no context', 'a\n', '@@\n+b', 'a\nb\n'],
  [
    'follows nested anchors',
    'class A:\n  f():\n    x\nclass B:\n  f():\n    x\n',
    '@@ class B:\n@@   f():\n-    x\n+    y',
    'class A:\n  f():\n    x\nclass B:\n  f():\n    y\n',
  ],
  ['takes an anchor that is repeated as context', 'x\nf():\nx\n', '@@ f():\n f():\n-x\n+y', 'x\nf():\ny\n'],
  ['takes like hunks in order', 'x\nx\n', '@@\n-x\n+1\n@@\n-x\n+2', '1\n2\n'],
  ['takes distinct hunks out of order', 'a\nb\n', '@@\n-b\n+2\n\n@@\n-a\n+1', '1\n2\n'],
  ['follows End of File', 'x\nx\n', '-x\n+y\n*** End of File', 'x\ny\n'],
  ["follows a unified diff's line numbers", 'x\nx\n', '@@ -2,1 +2,1 @@\n-x\n+y', 'x\ny\n'],
  ['takes an empty line for a kept one', 'a\n\nb\n', ' a\n\n-b\n+c\n ', 'a\n\nc\n'],
  ['keeps typographic quotes in context', '“a” \nb\n', ' "a"\n-b\n+c', '“a” \nc\n'],
  ['gives tabs for spaces', '\ta {\n\t}\n', '     a {\n+        b\n     }', '\ta {\n\t\tb\n\t}\n'],
  [
    'reads a marker with a space before it as text',
    '*** End Patch\na\n',
    ' *** End Patch\n-a\n+b',
    '*** End Patch\nb\n',
  ],
])('a patch %s', (_name, before, hunks, after) => {
  expect(patched(before, hunks).toString('latin1')).toBe(Buffer.from(after).toString('latin1'));
});

test('the hunks of any diff give the other file', () => {
  const file = fc.array(fc.constantFrom('a', 'b', ' a', '', '@@', '-'), { minLength: 1, maxLength: 30 });
  const property = fc.property(file, file, (one, other) => {
    const [before, after] = [one, other].map((lines) => `${lines.join('\n')}\n`) as [string, string];
    fc.pre(before !== after);
    const { hunks } = structuredPatch('f', 'f', before, after, '', '', { context: 2 });
    const text = hunks.flatMap(({ oldStart, oldLines, lines }) => [`@@ -${oldStart},${oldLines} +1 @@`, ...lines]);
    expect(patched(before, text.join('\n')).toString()).toBe(after);
  });
  fc.assert(property, { seed: 16, numRuns: 500 });
});

const FILES = { a: 'a\n', run: 'one\n', gone: 'x\n' };
const EVERY_KIND = [
  '*** Add File: new/b\n+b',
  '*** Delete File: gone',
  '*** Update File: a\n a\n+more',
  '*** Update File: run\n*** Move to: bin/run\n-one\n+two',
].join('\n');
const PATCHED = { a: 'a\nmore\n', new: '-', 'new/b': 'b\n', bin: '-', 'bin/run': 'two\n' };

test('a patch adds, deletes, updates and moves, and does so once', async () => {
  writeFiles(spec.dir, FILES);
  fs.chmodSync(join(spec.dir, 'run'), 0o755);
  const first = await apply(EVERY_KIND, 'call');
  expect(first.text).toBe('Created new/b.\nDeleted gone.\nEdited a.\nMoved run to bin/run, and edited it.');
  expect(fs.statSync(join(spec.dir, 'bin/run')).mode & 0o777).toBe(0o755);
  writeFiles(spec.dir, { gone: 'back' });
  expect(await apply(EVERY_KIND, 'call')).toEqual(first);
  expect(everything()).toEqual({ ...PATCHED, gone: 'back' });
});

test.each([1, 2, 3, 4])('a patch is finished, once, when the worker died before rename %i', async (fatal) => {
  writeFiles(spec.dir, FILES);
  const real = jest.requireActual<typeof fs>('node:fs');
  const { renameSync } = real;
  let renames = 0;
  const spy = jest.spyOn(real, 'renameSync').mockImplementation((from, to) => {
    if (++renames === fatal) throw new Error('died');
    renameSync(from, to);
  });
  await expect(apply(EVERY_KIND, 'call').finally(() => spy.mockRestore())).rejects.toThrow('died');
  await apply(EVERY_KIND, 'call');
  expect(everything()).toEqual(PATCHED);
});

test.each([
  ['*** Update File: twice\n-y\n+z', 'failed at twice: These lines were not found'],
  ['*** Update File: twice\n-x\n+z', 'fits at lines 1, 2'],
  ['*** Update File: twice\n@@ nowhere\n-x\n+z', 'No line is "nowhere"'],
  ['*** Update File: twice\n@@\n-x\n-x\n@@\n-x\n-x', 'overlap'],
  ['*** Update File: twice\nx', 'starts with a space'],
  ['*** Update File: twice\n*** Move to: a', 'exists already'],
  ['*** Update File: missing\n+z', 'no file missing'],
  ['*** Update File: latin\n+é', 'not UTF-8'],
  ['*** Delete File: latin\n*** Add File: latin\n+a', 'not UTF-8'],
  ['*** Delete File: gone', 'no file gone'],
  ['*** Delete File: .', 'is a folder'],
  ['*** Delete File: .git', "git's own"],
  ['*** Add File: ../out\n+a', 'outside the workspace'],
  ['*** Add File: out/f\n+a', 'outside the workspace'],
  ['*** Update File: a\n*** Move to: out/a', 'outside the workspace'],
  ['*** Add File: new/b/c\n+a', 'both as a file and as a folder'],
  [`*** Add File: deep/er/${'x'.repeat(300)}/f\n+a`, 'Check the path'],
  ['*** Add File: c\nno plus', 'must start with +'],
])('nothing changes when the patch ends with %j', async (last, why) => {
  writeFiles(spec.dir, { ...FILES, twice: 'x\nx\n', '.git': 'gitdir' });
  fs.writeFileSync(join(spec.dir, 'latin'), latin1('\xe9\n'));
  fs.symlinkSync(sandboxes.folder(), join(spec.dir, 'out'));
  const before = everything();
  await expect(apply(`${EVERY_KIND}\n${last}`)).rejects.toMatchObject({
    name: 'ToolError',
    message: expect.stringContaining(why),
  });
  expect(everything()).toEqual(before);
});

test('a patch that was cut short is refused', async () => {
  await expect(tools.call('apply_patch', { patch: '*** Begin Patch\n*** Add File: a\n+a' })).rejects.toThrow(
    'End Patch',
  );
});

test('an update goes through a link, and a delete removes only the link', async () => {
  writeFiles(spec.dir, { real: 'a\n' });
  for (const name of ['kept', 'gone']) fs.symlinkSync('real', join(spec.dir, name));
  await apply('*** Update File: kept\n-a\n+b\n*** Delete File: gone');
  expect(everything()).toEqual({ real: 'b\n', kept: '-' });
});

describe('in the shell', () => {
  const patch = patchOf("*** Add File: f\n+it's $HOME");
  test.each<[unknown, string?]>([
    [`apply_patch <<'EOF'\n${patch}\nEOF`],
    [`applypatch << PATCH\n${patch}\nPATCH\n`],
    [`cat <<"EOF" | apply_patch\n${patch}\nEOF`],
    [`apply_patch "$(cat <<'EOF'\n${patch}\nEOF\n)"`],
    [`apply_patch ${quote(patch)}`],
    [`bash -lc ${quote(`apply_patch <<'EOF'\n${patch}\nEOF`)}`],
    [['apply_patch', patch]],
    [['apply_patch', `<<'EOF'\n${patch}\nEOF\n`]],
    [['bash', '-lc', `set -euo pipefail\ncd "a b" && apply_patch <<'EOF'\n${patch}\nEOF`], 'a b/f'],
  ])('%j applies the patch, and starts no sandbox', async (cmd, path = 'f') => {
    await tools.call('shell', { cmd });
    expect([everything()[path], fs.existsSync(spec.stateDir)]).toEqual(["it's $HOME\n", false]);
  });

  test('what follows runs only after the patch, and a patch that was not taken is never passed over', async () => {
    const here = `apply_patch <<'EOF'\n${patch}\nEOF`;
    expect((await tools.call('shell', { cmd: `cd b; ${here}\ncat f`, cwd: 'a' })).text).toBe(
      "Created a/b/f.\nit's $HOME\n[exit code 0]",
    );
    await expect(tools.call('shell', { cmd: `${here.replace('Add', 'Update')}\ntouch ran` })).rejects.toThrow(
      'no file f',
    );
    expect(await tools.call('shell', { cmd: `true\n${here}\ntrue` })).toEqual({
      text: expect.stringContaining('not applied'),
      failed: true,
    });
    await tools.call('shell', { cmd: `cat >notes <<'END'\n${here}\nEND` });
    expect(Object.keys(everything()).sort()).toEqual(['a', 'a/b', 'a/b/f', 'notes']);
  });
});
