import { stopStack } from '../../infra/stack';
import { removeFolder } from '../../lib/workspace/files';
import { sharedHome } from './shared-servers';

export default async function tearDown(): Promise<void> {
  await stopStack(sharedHome());
  await removeFolder(process.env.TEST_RUN_FOLDER!);
}
