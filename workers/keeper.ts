import { Client } from '@temporalio/client';
import type { NativeConnection } from '@temporalio/worker';
import type { WorkerServices } from '../activities/run/context';
import { notify } from '../activities/run/notify';
import type { Config } from '../domain/config';
import { messageOf } from '../domain/errors';
import { workflowQueue } from '../domain/questions/signals';
import { count, duration } from '../domain/text/wording';
import { workflowVersion } from '../infra/stack/build';
import { NOTICE_LIFE_MS } from '../infra/store/notices';
import { ensureWorkflow } from '../infra/workflow/ensure';
import { log } from './log';

const SWEEP_MS = 4000;
/** Runs take turns beyond that, so that a thousand which wait cost the others nothing. A command checks its own at once. */
const RUNS_PER_SWEEP = 25;
const RUN_TIMEOUT_MS = 30_000;

/**
 * Sees to it that each unfinished run of this host, and each of its fleet's that has no living host, has a sound
 * workflow of this version, and that no notice is left unsent.
 */
export class Keeper {
  private timer?: NodeJS.Timeout;
  private stopped = false;
  /** Those that have been checked, the longest ago first. */
  private checked: string[] = [];
  /** Read once: an upgrade replaces the files while this worker still runs the code that it loaded. */
  private readonly version = workflowVersion();

  constructor(
    private readonly host: WorkerServices,
    private readonly namespace: string,
    private readonly fleetConfig: () => Config | undefined,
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
    const { store, home } = this.host;
    const config = this.fleetConfig();
    const queue = workflowQueue(home.id, config?.fleet);
    const temporal = new Client({ connection, namespace: this.namespace });
    const servers = { store, temporal, taskQueue: queue, version: this.version };
    const own = (await store.runs.unfinishedOn(home.id).catch(() => [])).map(({ runId }) => runId);
    const unattended = config ? await store.places.unattended(queue).catch(() => []) : [];
    for (const runId of this.due(new Set([...own, ...unattended]))) {
      if (this.stopped) return;
      try {
        const deadline = Date.now() + RUN_TIMEOUT_MS;
        const { parked } = await connection.withDeadline(deadline, () => ensureWorkflow(servers, runId));
        if (parked) log.warn('A run is parked', { runId, reason: parked });
      } catch (error) {
        this.checked = this.checked.filter((other) => other !== runId);
        log.warn("A run's workflow could not be checked", { runId, error: messageOf(error) });
      }
    }
    if (config) await this.tellOfLostHosts(queue, config.host.moveAfter).catch(() => undefined);
    await notify(this.host, { queue, config }, log);
    await store.notices.expire().catch(() => undefined);
  }

  /** Each run that is new to this worker, since it may be another version's, and the next of the others. */
  private due(runIds: Set<string>): string[] {
    const known = this.checked.filter((runId) => runIds.delete(runId));
    const due = [...runIds, ...known.splice(0, RUNS_PER_SWEEP)];
    this.checked = [...known, ...due];
    return due;
  }

  private async tellOfLostHosts(queue: string, afterMs: number): Promise<void> {
    const { store, home } = this.host;
    for (const { id, name, seenAt, missed, unheardMs, holds, ...host } of await store.hosts.all()) {
      // Past that, the notice of this loss may have expired, and would be posted again.
      const isNews = unheardMs >= afterMs && Date.now() - seenAt.getTime() < afterMs + NOTICE_LIFE_MS / 2;
      if (!missed || !isNews || host.queue !== queue || id === home.id) continue;
      const message = `The host ${name} has not been heard from for ${duration(unheardMs)}. It holds ${count(holds, 'run')}.`;
      await store.notices.post({ key: `lost ${id} ${seenAt.getTime()}`, queue, event: 'host-lost', message });
    }
  }
}
