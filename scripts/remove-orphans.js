// tsc leaves what it made of a source that is gone. That would be packed, and hashed into the workflow's version, so
// that a host which was updated would differ from a fresh one and replace its workflows.
const { existsSync, readdirSync, rmSync } = require('node:fs');
const { join } = require('node:path');

/** Removes from `root/dist` all in these folders that has no source in `root`. */
module.exports = function removeOrphans(root, folders) {
  for (const folder of folders) {
    for (const name of readdirSync(join(root, 'dist', folder), { recursive: true })) {
      const source = join(root, folder, name);
      const hasSource = [source, source.replace(/\.(?:d\.(c?)ts|(c?)js)$/, '.$1$2ts')].some(existsSync);
      if (!hasSource) rmSync(join(root, 'dist', folder, name), { recursive: true, force: true });
    }
  }
};
