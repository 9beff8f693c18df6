import { recordOf, type RunRecord } from '../../domain/run/record';
import type { RunView } from '../../domain/run/run-view';
import { Blobs } from './blobs';
import { Charges } from './charges';
import { Database } from './database';
import { Day } from './day-spend';
import { Forgotten } from './forgotten';
import { Hosts } from './hosts';
import { appendEvents, Journal, type KeyedEvent } from './journal';
import { Notices } from './notices';
import { People } from './people';
import { Places } from './places';
import { PullRequests } from './pull-requests';
import { Runs, type NewRun } from './runs';
import { Spans } from './spans';
import { Transcripts } from './transcripts';
import { upgrade } from './upgrade';
import { viewRun } from './view';

/** Septet's tables in Postgres, all in the schema `septet`. */
export class Store {
  readonly runs: Runs;
  readonly journal: Journal;
  readonly transcripts: Transcripts;
  readonly charges: Charges;
  readonly spans: Spans;
  readonly blobs: Blobs;
  readonly hosts: Hosts;
  readonly places: Places;
  readonly day: Day;
  readonly notices: Notices;
  readonly pullRequests: PullRequests;
  readonly people: People;
  readonly forgotten: Forgotten;

  private constructor(private readonly database: Database) {
    this.runs = new Runs(database.query);
    this.journal = new Journal(database);
    this.transcripts = new Transcripts(database);
    this.charges = new Charges(database.query);
    this.spans = new Spans(database.query);
    this.blobs = new Blobs(database.query);
    this.hosts = new Hosts(database.query);
    this.places = new Places(database);
    this.day = new Day(database);
    this.notices = new Notices(database.query);
    this.people = new People(database.query);
    this.forgotten = new Forgotten(database);
    this.pullRequests = new PullRequests(database);
  }

  /** Connects, and brings the schema up to date as `upgrade` does. */
  static async open(databaseUrl: string, { onlyIfOwnedBy }: { onlyIfOwnedBy?: string } = {}): Promise<Store> {
    const database = new Database(databaseUrl);
    try {
      await upgrade(database, onlyIfOwnedBy);
    } catch (error) {
      await database.close();
      throw error;
    }
    return new Store(database);
  }

  /** Stores a run with its first events and copies of another's blobs: all or nothing, and nothing if it is there. */
  createOnce(run: NewRun, events: KeyedEvent[], blobs = { runId: '', prefixes: [] as string[] }): Promise<void> {
    return this.database.transaction(async (query) => {
      await query('select pg_advisory_xact_lock(hashtext($1))', [`septet.runs ${run.runId}`]);
      const runs = new Runs(query);
      if (await runs.get(run.runId)) return;
      await runs.create(run);
      for (const prefix of blobs.prefixes) await new Blobs(query).copy(blobs.runId, run.runId, prefix);
      await appendEvents(query, run.runId, events);
    });
  }

  async record(runId: string): Promise<RunRecord> {
    return recordOf(await this.journal.read(runId));
  }

  view(runId: string): Promise<RunView> {
    return viewRun(this, this.database.query, runId);
  }

  /** Throws a `UsageError` once a newer Septet has migrated the database. */
  checkSchema(): Promise<void> {
    return this.database.checkSchema();
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
