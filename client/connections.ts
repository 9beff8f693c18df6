import { hostname, userInfo } from 'node:os';
import { resolve } from 'node:path';
import type { Client } from '@temporalio/client';
import type { Env } from '../domain/config';
import { messageOf, unlessFails, UsageError } from '../domain/errors';
import type { Member } from '../domain/serving/member';
import { Home } from '../infra/home';
import { wentDownSince } from '../infra/stack/choices';
import { ensureDatabase } from '../infra/stack/database';
import { ensureServers } from '../infra/stack/servers';
import type { Servers } from '../infra/stack/types';
import { ensureWorker, workerDaemon } from '../infra/stack/worker';
import { Store } from '../infra/store/store';
import { connectTemporal } from '../infra/temporal';
import type { LoadedConfig } from './configuration';
import type { SeptetOptions } from './types';

/** A home's servers, each started and connected when it is first needed. */
export class Connections {
  readonly home: Home;
  readonly env: Env;
  readonly configFile: string | undefined;
  readonly progress: (line: string) => void;
  /** Whom the record names for what this client does. */
  readonly actor: string = sender();
  /** Set while a shared server acts for one of its people. */
  readonly member?: Member;
  /** Set if this client leaves stopped what `septet down` stops later. */
  readonly openedAt: number | undefined;
  private readonly madeAt = Date.now();
  private readonly held: Map<string, { value: string | undefined; since: number }>;
  private readonly stores = new Map<string, Promise<Store>>();
  private current?: { store: Store; since: number };

  constructor(
    { home, config, env = process.env, progress = () => undefined, staysDown }: SeptetOptions,
    /** A fleet's shared server leaves the work to the fleet. */
    private readonly role = { hostsRuns: true },
  ) {
    this.home = new Home(home ?? (env.SEPTET_HOME || undefined));
    this.env = env;
    this.configFile = config === undefined ? undefined : resolve(config);
    this.progress = progress;
    this.openedAt = staysDown ? this.madeAt : undefined;
    this.held = new Map(Object.entries(env).map(([name, value]) => [name, { value, since: this.madeAt }]));
  }

  /** The same connections, for following a run: one look after another is no new wish to have the servers up. */
  following(): Connections {
    return Object.create(this, { openedAt: { value: this.openedAt ?? Date.now() } }) as Connections;
  }

  /** The same connections, with a member's name and no more than their rights. */
  as(member: Member): Connections {
    return Object.create(this, { member: { value: member }, actor: { value: member.person.name } }) as Connections;
  }

  /** A repository that the caller names, as it is to be used. A member may name only those that the server lists. */
  allowed(repo: string): string {
    return this.member?.allowed(repo) ?? repo;
  }

  async store(): Promise<Store> {
    const since = Date.now();
    const url = await ensureDatabase(this);
    const opening =
      this.stores.get(url) ?? Store.open(url, { onlyIfOwnedBy: this.env.SEPTET_DATABASE_URL && this.home.id });
    this.stores.set(url, opening);
    try {
      this.current = { store: await opening, since };
      return this.current.store;
    } catch (error) {
      this.stores.delete(url);
      throw error;
    }
  }

  /** For work that may be repeated. Postgres may have stopped or moved since the last time, so it gets two tries. */
  async read<T>(work: (store: Store) => Promise<T>): Promise<T> {
    // After `septet down` the port may be another user's, who must not be offered the password.
    if (this.current && !wentDownSince(this.home, this.current.since)) {
      try {
        return await work(this.current.store);
      } catch (error) {
        if (error instanceof UsageError) throw error;
      }
    }
    return work(await this.store());
  }

  /** Loaded on demand, because commands that only read never need the schema or the YAML parser. */
  async loadConfig(file: string | undefined): Promise<LoadedConfig> {
    const { readConfiguration } = await import('./configuration');
    return readConfiguration({ file, home: this.home, env: this.env });
  }

  /** A file that has broken since a run started must not keep the person from reading, answering or cancelling it. */
  async tryConfig(file: string | undefined): Promise<LoadedConfig | undefined> {
    try {
      return await this.loadConfig(file);
    } catch (error) {
      this.progress(`The run's configuration cannot be used: ${messageOf(error)}`);
      return undefined;
    }
  }

  get workerIsUp(): boolean {
    return workerDaemon(this.home).running() !== undefined;
  }

  /** Leaves the servers up, and a worker that has the variables which the configuration names. */
  async ensureStack(loaded: LoadedConfig | undefined): Promise<Servers> {
    const { home, env, progress, openedAt } = this;
    const stack = { home, env, progress, openedAt, heldSince: (name: string) => this.heldSince(name) };
    const servers = await ensureServers(stack);
    if (!this.role.hostsRuns) return servers;
    // A database that this version may not use must not cost the home the worker that it has.
    if (env.SEPTET_DATABASE_URL && !this.current) await this.store();
    await ensureWorker({ ...stack, configFile: loaded?.file, variables: loaded?.variables });
    return servers;
  }

  /** A program may correct a key in the environment that it gave, which is then a new choice. */
  private heldSince(name: string): number {
    const value = this.env[name];
    if (value !== this.held.get(name)?.value) this.held.set(name, { value, since: Date.now() });
    return this.held.get(name)?.since ?? this.madeAt;
  }

  /** A connection for each use: they are rare, and one that is kept would outlive a restarted server. */
  async withTemporal<T>(work: (client: Client) => Promise<T>): Promise<T> {
    const client = await connectTemporal(await ensureServers(this), { identity: this.actor });
    try {
      return await work(client);
    } finally {
      await client.connection.close();
    }
  }

  async close(): Promise<void> {
    const stores = [...this.stores.values()];
    this.stores.clear();
    this.current = undefined;
    await Promise.allSettled(stores.map(async (store) => (await store).close()));
  }
}

/** Who is answering, as user@host. It is a record, not a proof. */
function sender(): string {
  // A container may run under an id that has no account.
  const user = unlessFails(() => userInfo().username) ?? `uid${process.getuid?.()}`;
  return `${user}@${hostname()}`;
}
