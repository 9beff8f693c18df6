import { Client } from '@temporalio/client';
import type { NativeConnection } from '@temporalio/worker';
import type { WorkerServices } from '../activities/run/context';
import { notify } from '../activities/run/notify';
import { messageOf } from '../domain/errors';
import { workflowQueue } from '../domain/questions/signals';
import { workflowVersion } from '../infra/stack/build';
import { ensureWorkflow } from '../infra/workflow/ensure';
import { log } from './log';

const SWEEP_MS = 4000;
const RUN_TIMEOUT_MS = 30_000;

/** Sees to it that each unfinished run of this host has a sound workflow of this version. */
export class Keeper {
  private timer?: NodeJS.Timeout;
  private stopped = false;
  /** Read once: an upgrade replaces the files while this worker still runs the code that it loaded. */
  private readonly version = workflowVersion();

  constructor(
    private readonly host: Omit<WorkerServices, 'gateway'> & { fleet?: string },
    private readonly namespace: string,
  ) {}

  watch(connection: () => NativeConnection): void {
    if (this.stopped) return;
    this.timer = setTimeout(() => void this.sweep(connection()).then(() => this.watch(connection)), SWEEP_MS);
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  /** Never fails: the worker's checks tell of an outage, and the next sweep does what this one could not. */
  async sweep(connection: NativeConnection): Promise<void> {
    const { store, home, fleet } = this.host;
    const temporal = new Client({ connection, namespace: this.namespace });
    const servers = { store, temporal, taskQueue: workflowQueue(home.id, fleet), version: this.version };
    for (const { runId } of await store.runs.unfinishedOn(home.id).catch(() => [])) {
      if (this.stopped) return;
      try {
        const deadline = Date.now() + RUN_TIMEOUT_MS;
        const { parked } = await connection.withDeadline(deadline, () => ensureWorkflow(servers, runId));
        if (!parked) continue;
        log.warn('A run is parked', { runId, reason: parked });
        await notify(this.host, runId, { event: 'question', message: 'The run is parked' }, log);
      } catch (error) {
        log.warn("A run's workflow could not be checked", { runId, error: messageOf(error) });
      }
    }
  }
}
