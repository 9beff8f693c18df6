import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '@temporalio/client';
import { NativeConnection, Worker, type WorkerOptions } from '@temporalio/worker';
import { createActivities } from '../activities';
import type { Config } from '../domain/config';
import { hostQueue, workflowQueue } from '../domain/questions/signals';
import type { Home } from '../infra/home';
import { builtFile } from '../infra/stack/build';
import type { Servers, TemporalServer } from '../infra/stack/types';
import type { Beat, HostState } from '../infra/store/hosts';
import { Store } from '../infra/store/store';
import { hasAttributes, howToAddAttributes } from '../infra/workflow/attributes';
import type { Gateway } from '../lib/gateway/types';
import { thinHeartbeats } from './heartbeats';
import { keepHouse } from './housekeeping';
import { checkMayJoin, namespaceId } from './joining';
import { Keeper } from './keeper';
import { log } from './log';

const CHECK_TIMEOUT_MS = 2500;
const FORCE_SHUTDOWN_MS = 10_000;

const TUNING = {
  // 50 runs in a meeting are 350 activities. They mostly wait for models, and the gateway has slots of its own.
  maxConcurrentActivityTaskExecutions: 500,
  maxCachedWorkflows: 200,
  // A killed worker's runs go to the next one after this long, instead of 10 s.
  stickyQueueScheduleToStartTimeout: '1s',
  // A cancellation arrives in the reply to a heartbeat, so none may be held back for long.
  maxHeartbeatThrottleInterval: '500ms',
  defaultHeartbeatThrottleInterval: '500ms',
  // Every step of a seat is stored, so cancelling one soon loses only the request in flight.
  shutdownGraceTime: '2s',
  shutdownForceTime: FORCE_SHUTDOWN_MS,
  // The SDK breaks off a workflow's code after 5 s by the clock, which a freeze or heavy swapping runs down too. Node
  // does not survive that: it ends the process with "async hook stack has become corrupted".
  isolateExecutionTimeout: '5 minutes',
} satisfies Partial<WorkerOptions> & { isolateExecutionTimeout: string };

export interface WorkerGroupOptions {
  home: Home;
  /** Changed in place when a command hands over new keys. */
  env: Record<string, string | undefined>;
  configFile?: string;
  /** The configuration that makes this worker one of a fleet. Replaced when a command hands it over again. */
  fleetConfig?: Config;
  gateway: Gateway;
  servers: Servers;
}

/** A stretch of polling with one database and one set of queues. */
export class WorkerGroup {
  private readonly done: Promise<unknown>;
  private readonly draining = new AbortController();

  private constructor(
    readonly options: WorkerGroupOptions,
    readonly store: Store,
    private connection: NativeConnection,
    private readonly workers: Worker[],
    private readonly keeper: Keeper,
    private namespaceId: string | undefined,
  ) {
    keeper.watch(() => this.connection);
    void keepHouse({ ...options, store, withTemporal: (work) => work(this.temporal) }, this.draining.signal);
    this.done = Promise.all(
      workers.map((worker) => worker.run().catch((error: unknown) => log.error('Polling ended abruptly', { error }))),
    );
  }

  static async start(options: WorkerGroupOptions): Promise<WorkerGroup> {
    const { home, env, configFile, gateway, servers } = options;
    const fleet = options.fleetConfig?.fleet;
    const store = await Store.open(servers.databaseUrl, { onlyIfOwnedBy: env.SEPTET_DATABASE_URL && home.id });
    let connection: NativeConnection | undefined;
    try {
      connection = await connect(servers.temporal);
      const temporal = new Client({ connection, namespace: servers.temporal.namespace });
      if (fleet) await checkMayJoin(temporal, store, home.id, fleet);
      if (!(await hasAttributes(temporal))) {
        const command = howToAddAttributes(servers.temporal.namespace);
        log.warn("Temporal's UI cannot filter runs until the namespace has Septet's search attributes", { command });
      }
      const host = { store, home, env, configFile, gateway };
      const shared = {
        ...TUNING,
        connection,
        namespace: servers.temporal.namespace,
        workflowBundle: { codePath: builtFile('workflow-bundle.js') },
        activities: createActivities(host),
        interceptors: { activity: [thinHeartbeats()] },
      };
      // The home's queue takes workflows in a fleet too, for the runs that began before the fleet was named.
      const queues = [...new Set([hostQueue(home.id), workflowQueue(home.id, fleet)])];
      const workers = await Promise.all(queues.map((taskQueue) => Worker.create({ ...shared, taskQueue })));
      // Before any polling, so that a workflow of another version is replaced and never replayed.
      const keeper = new Keeper(host, servers.temporal.namespace, () => options.fleetConfig);
      await keeper.sweep(connection);
      const namespace = await namespaceId(temporal);
      await beat(store, options, { state: 'polling', namespace });
      log.info('Polling', { queues, temporal: servers.temporal.address });
      return new WorkerGroup(options, store, connection, workers, keeper, namespace);
    } catch (error) {
      await Promise.allSettled([store.close(), connection?.close()]);
      throw error;
    }
  }

  get polling(): boolean {
    return this.workers.every((worker) => worker.getState() === 'RUNNING');
  }

  beat(state: HostState): Promise<void> {
    return beat(this.store, this.options, { state, namespace: this.namespaceId });
  }

  checkMayJoin(fleet: string): Promise<void> {
    return checkMayJoin(this.temporal, this.store, this.options.home.id, fleet);
  }

  async checkTemporal(): Promise<void> {
    const { temporal } = this;
    this.namespaceId = await temporal.withDeadline(Date.now() + CHECK_TIMEOUT_MS, () => namespaceId(temporal));
  }

  private get temporal(): Client {
    return new Client({ connection: this.connection, namespace: this.options.servers.temporal.namespace });
  }

  /** Follows Temporal to a new address, with the activities still running. */
  async moveTo(temporal: TemporalServer): Promise<void> {
    const old = this.connection;
    this.connection = await connect(temporal);
    for (const worker of this.workers) worker.connection = this.connection;
    this.options.servers = { ...this.options.servers, temporal };
    log.info('Temporal has moved', { temporal: temporal.address });
    await old.close();
  }

  async drain(): Promise<void> {
    this.keeper.stop();
    this.draining.abort();
    for (const worker of this.workers) if (worker.getState() === 'RUNNING') worker.shutdown();
    // After a forced shutdown, the SDK can wait for ever for the tasks that it has just abandoned.
    await Promise.race([this.done, sleep(FORCE_SHUTDOWN_MS + 1000, undefined, { ref: false })]);
    // Not awaited: after a forced shutdown, an activity may hold either for good.
    void Promise.allSettled([this.connection.close(), this.store.close()]);
  }
}

function beat(
  store: Store,
  { home: { id }, fleetConfig }: WorkerGroupOptions,
  now: Pick<Beat, 'state' | 'namespace'>,
): Promise<void> {
  const { runs: room, folders } = fleetConfig?.host ?? {};
  return store.hosts.beat({
    id,
    name: hostname(),
    queue: workflowQueue(id, fleetConfig?.fleet),
    room,
    folders,
    ...now,
  });
}

function connect({ address, credentials }: TemporalServer): Promise<NativeConnection> {
  return NativeConnection.connect({ address, ...credentials });
}
