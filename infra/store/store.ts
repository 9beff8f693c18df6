import { recordOf, type RunRecord } from '../../domain/run/record';
import type { RunView } from '../../domain/run/run-view';
import { Blobs } from './blobs';
import { Charges } from './charges';
import { Database } from './database';
import { Hosts } from './hosts';
import { Journal } from './journal';
import { PullRequests } from './pull-requests';
import { Runs } from './runs';
import { Spans } from './spans';
import { Transcripts } from './transcripts';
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
  readonly pullRequests: PullRequests;

  private constructor(private readonly database: Database) {
    this.runs = new Runs(database.query);
    this.journal = new Journal(database);
    this.transcripts = new Transcripts(database);
    this.charges = new Charges(database.query);
    this.spans = new Spans(database.query);
    this.blobs = new Blobs(database.query);
    this.hosts = new Hosts(database.query);
    this.pullRequests = new PullRequests(database);
  }

  /** Connects, and brings the schema up to date. */
  static async open(databaseUrl: string): Promise<Store> {
    const database = new Database(databaseUrl);
    try {
      await database.migrate();
    } catch (error) {
      await database.close();
      throw error;
    }
    return new Store(database);
  }

  async record(runId: string): Promise<RunRecord> {
    return recordOf(await this.journal.read(runId));
  }

  view(runId: string): Promise<RunView> {
    return viewRun(this, this.database.query, runId);
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
