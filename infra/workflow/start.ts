import type { Client } from '@temporalio/client';
import type { Memo } from '../../domain/hold';
import { WORKFLOW, type RunInput } from '../../domain/signals';
import { workflowVersion } from '../stack/build';

/** Starts the run's workflow, unless somebody else just has. */
export async function startWorkflow(temporal: Client, taskQueue: string, input: RunInput): Promise<void> {
  await temporal.workflow.start(WORKFLOW, {
    workflowId: input.runId,
    workflowIdConflictPolicy: 'USE_EXISTING',
    taskQueue,
    args: [input],
    staticSummary: input.title,
    memo: { version: workflowVersion() } satisfies Memo,
  });
}
