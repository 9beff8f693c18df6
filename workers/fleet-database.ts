import type { Client } from '@temporalio/client';
import { UsageError } from '../domain/errors';
import type { Store } from '../infra/store/store';

/**
 * Refuses a worker whose database is not its fleet's: it would take everybody's tasks, and know none of their runs.
 * The first worker notes its database in Temporal, the one thing that all are sure to share. The note is a workflow
 * that no worker runs, since starting one is atomic, needs no operator's rights, and lasts.
 */
export async function checkFleetDatabase(temporal: Client, store: Store, fleet: string): Promise<void> {
  const database = await store.hosts.databaseId();
  const workflowId = `septet-database-${fleet}`;
  const note = await temporal.workflow.start('septetFleet', {
    workflowId,
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue: 'septet-notes',
    staticSummary: `Ties the fleet ${fleet} to its database. No worker runs it.`,
    memo: { database },
  });
  if ((await note.describe()).memo?.database === database) return;
  throw new UsageError(
    `The fleet ${fleet} uses another database. Give this worker the fleet's SEPTET_DATABASE_URL, or take fleet out of ` +
      `its configuration. If the whole fleet has a new database, terminate the workflow ${workflowId} in Temporal.`,
  );
}
