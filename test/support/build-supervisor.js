// The supervisor is a process of its own and runs from dist/. This keeps it current when Jest runs without a build.
const { mkdirSync, readdirSync, renameSync, statSync, writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { transformFileSync } = require('@swc/core');

const root = join(__dirname, '../..');
const OPTIONS = { module: { type: 'commonjs' }, jsc: { target: 'es2022' } };
const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

module.exports = function buildSupervisor() {
  const folders = ['lib/sandbox/supervisor', 'lib/sandbox/network'];
  const own = folders.flatMap((folder) => readdirSync(join(root, folder)).map((name) => `${folder}/${name}`));
  const shared = [
    'lib/sandbox/protocol.ts',
    'domain/errors.ts',
    'infra/process-table.ts',
    'infra/proxy.ts',
    'infra/stack/ports.ts',
    'domain/text/size.ts',
    'domain/text/shell.ts',
    'domain/text/text.ts',
    'lib/sandbox/paths.ts',
  ];
  for (const path of [...own, ...shared]) {
    const built = join(root, 'dist', path.replace(/\.ts$/, '.js'));
    if (modified(built) >= modified(join(root, path))) continue;
    mkdirSync(dirname(built), { recursive: true });
    writeFileSync(`${built}.${process.pid}`, transformFileSync(join(root, path), OPTIONS).code);
    renameSync(`${built}.${process.pid}`, built);
  }
};
