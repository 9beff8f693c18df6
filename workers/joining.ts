// A worker that has only one of its fleet's two servers would stall everybody's runs, so it is refused before it polls.
import type { Client } from '@temporalio/client';
import { UsageError } from '../domain/errors';
import { workflowQueue } from '../domain/questions/signals';
import type { Store } from '../infra/store/store';

export async function checkMayJoin(temporal: Client, store: Store, hostId: string, fleet: string): Promise<void> {
  await checkNamespace(temporal, store, hostId, fleet);
  await checkDatabase(temporal, store, fleet);
}

/** Tells namespaces apart that have one name on two servers, or one server at two addresses. */
export async function namespaceId(temporal: Client): Promise<string | undefined> {
  const { namespaceInfo } = await temporal.workflowService.describeNamespace({ namespace: temporal.options.namespace });
  return namespaceInfo?.id ?? undefined;
}

/** On another Temporal it would be given runs, and never see their steps. */
async function checkNamespace(temporal: Client, store: Store, hostId: string, fleet: string): Promise<void> {
  const [ours, queue] = [await namespaceId(temporal), workflowQueue(hostId, fleet)];
  const others = (await store.hosts.all()).filter((host) => host.usable && host.queue === queue && host.id !== hostId);
  const stranger = others.find(({ namespace }) => namespace !== ours);
  if (!stranger) return;
  throw new UsageError(
    `The fleet ${fleet} has a worker on ${stranger.name} that uses another Temporal server or namespace. ` +
      'Give all of them the same TEMPORAL_* variables, or stop that one first.',
  );
}

/**
 * With another database it would take tasks of runs that it does not know. The first worker notes its database in
 * Temporal. The note is a workflow that no worker runs, since starting one is atomic, needs no operator's rights, and lasts.
 */
async function checkDatabase(temporal: Client, store: Store, fleet: string): Promise<void> {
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
