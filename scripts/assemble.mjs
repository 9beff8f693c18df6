// Finishes what tsc starts: copies the files that are not TypeScript, and bundles the workflow and the supervisor.
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';
import buildSupervisor from './build-supervisor.js';
import removeOrphans from './remove-orphans.js';

removeOrphans('.', JSON.parse(readFileSync('tsconfig.json', 'utf8')).include);

const NOT_COPIED = ['infra/deploy', 'client/web/page'];
for (const folder of ['activities', 'client', 'infra', 'lib']) {
  cpSync(folder, `dist/${folder}`, {
    recursive: true,
    filter: (path) => !path.endsWith('.ts') && !NOT_COPIED.includes(path),
  });
}
chmodSync('dist/client/cli/main.js', 0o755);
buildSupervisor();

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  payloadConverterPath: resolve('dist/workflows/payloads.js'),
  logger: new DefaultLogger('WARN'),
});
writeFileSync('dist/workflow-bundle.js', code);

function hashOf(files) {
  const hash = createHash('sha256');
  for (const file of readdirSync('dist', { recursive: true }).sort()) {
    if (files.test(file)) hash.update(readFileSync(`dist/${file}`));
  }
  return hash.digest('hex');
}

// By content, so that building again without a change does not replace a running worker.
writeFileSync('dist/build-id', hashOf(/\.(js|md|sql)$/));
// All that shapes a history. The bundle itself holds paths, which differ between the hosts of a fleet.
writeFileSync('dist/workflow-version', hashOf(/^(workflows|domain|activities)\/.*\.js$/).slice(0, 16));
