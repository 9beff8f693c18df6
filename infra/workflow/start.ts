import type { Client } from '@temporalio/client';
import { WORKFLOW, type RunInput } from '../../domain/questions/signals';
import type { Memo } from '../../domain/run/hold';

/** Where a workflow runs, and the version of the workers there. */
export interface Place {
  temporal: Client;
  taskQueue: string;
  version: string;
}

/** Starts the run's workflow, unless somebody else just has. */
export async function startWorkflow({ temporal, taskQueue, version }: Place, input: RunInput): Promise<void> {
  await temporal.workflow.start(WORKFLOW, {
    workflowId: input.runId,
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue,
    args: [input],
    staticSummary: input.title,
    memo: { version } satisfies Memo,
  });
}
