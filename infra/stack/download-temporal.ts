// Leaves Temporal's official build in a folder. The SDK downloads it only on the way to starting a server, which
// writes to stdout, so this runs as a process of its own.
import { mkdirSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { TestWorkflowEnvironment } from '@temporalio/testing';
import { messageOf } from '../../domain/errors';

async function download(downloadDir: string): Promise<void> {
  mkdirSync(downloadDir, { recursive: true });
  const started = await TestWorkflowEnvironment.createLocal({
    server: { executable: { type: 'cached-download', downloadDir } },
  });
  await started.teardown();
  const [downloaded = ''] = readdirSync(downloadDir);
  renameSync(join(downloadDir, downloaded), join(downloadDir, 'temporal'));
}

download(process.argv[2] ?? '').catch((error: unknown) => {
  console.error(messageOf(error));
  process.exit(1);
});
