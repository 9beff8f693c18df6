// Finishes what tsc starts: copies the files that are not TypeScript, and bundles the workflow.
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const NOT_COPIED = ['infra/deploy', 'client/web/page'];
for (const folder of ['activities', 'client', 'demo', 'infra', 'workers'].filter(existsSync)) {
  cpSync(folder, `dist/${folder}`, {
    recursive: true,
    filter: (path) => !path.endsWith('.ts') && !NOT_COPIED.includes(path),
  });
}
chmodSync('dist/client/cli/main.js', 0o755);

const { code } = await bundleWorkflowCode({
  workflowsPath: resolve('dist/workflows/index.js'),
  payloadConverterPath: resolve('dist/workflows/payloads.js'),
  logger: new DefaultLogger('WARN'),
});
writeFileSync('dist/workflow-bundle.js', code);

// By content, so that building again without a change does not replace a running worker.
const build = createHash('sha256');
for (const file of readdirSync('dist', { recursive: true }).sort()) {
  if (/\.(js|md|sql)$/.test(file)) build.update(readFileSync(`dist/${file}`));
}
writeFileSync('dist/build-id', build.digest('hex'));
