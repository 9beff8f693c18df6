// Finishes what tsc starts: copies the files that are not TypeScript, and bundles the workflow.
import { chmodSync, cpSync, existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

for (const folder of ['activities', 'client', 'demo', 'infra', 'workers'].filter(existsSync)) {
  cpSync(folder, `dist/${folder}`, { recursive: true, filter: (path) => !path.endsWith('.ts') });
}
chmodSync('dist/client/cli/main.js', 0o755);

const workflowsPath = resolve('dist/workflows/index.js');
if (existsSync(workflowsPath)) {
  const { code } = await bundleWorkflowCode({ workflowsPath, logger: new DefaultLogger('WARN') });
  writeFileSync('dist/workflow-bundle.js', code);
}
