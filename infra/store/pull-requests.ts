import type { PullRequestView } from '../../domain/pull-request/view';
import type { Database, Query } from './database';

/** Stored before the branch is pushed. What the forge gives it, a number and the rest, comes once it is opened. */
export interface StoredPullRequest extends Partial<PullRequestView> {
  /** Names the branch on its forge. */
  id: string;
  branch: string;
  base: string;
  /** The run's repository, and there the remotes that take the pull request and the push. */
  repo: string;
  remotes: { target: string; push: string };
  /** Where `remotes.target` was when it was opened: HOST/OWNER/NAME. */
  place: string;
  /** From the latest look of a run that follows it, with the limits that were configured then. */
  look?: { at?: string; trouble?: string; rounds: number; usd: number };
}

export type OpenedPullRequest = StoredPullRequest & PullRequestView;

/** Of the pull request `p`. */
const FOLLOWER = `(select f.id from septet.runs f join septet.pull_request_runs on run_id = f.id
  where pull_request = p.id and f.phase = 'follow' and f.ended_at is null limit 1)`;

/** SQL for the `StoredPullRequest` of the run with this id. */
export function pullRequestOf(runId: string): string {
  return `(select data || jsonb_strip_nulls(jsonb_build_object('followedBy', ${FOLLOWER})) from septet.pull_requests p
    where p.id = (select pull_request from septet.pull_request_runs where run_id = ${runId}))`;
}

export class PullRequests {
  constructor(private readonly database: Database) {}

  /** False if another run has the branch. */
  async reserve(pull: StoredPullRequest, runId: string): Promise<boolean> {
    const added = await this.database.query(
      `with added as (insert into septet.pull_requests (id, data) values ($1, $2) on conflict do nothing returning id)
       insert into septet.pull_request_runs (run_id, pull_request) select $3, id from added
       on conflict (run_id) do update set pull_request = excluded.pull_request returning run_id`,
      [pull.id, JSON.stringify(pull), runId],
    );
    return added.length > 0;
  }

  /** Changes only the given fields, so that a command and a worker do not undo each other. */
  async update(id: string, fields: Partial<StoredPullRequest>): Promise<void> {
    const sql = 'update septet.pull_requests set data = data || $2::jsonb where id = $1';
    await this.database.query(sql, [id, JSON.stringify(fields)]);
  }

  async add(id: string, runId: string): Promise<void> {
    await this.database.query(
      `insert into septet.pull_request_runs (run_id, pull_request) values ($2, $1)
       on conflict (run_id) do update set pull_request = $1`,
      [id, runId],
    );
  }

  /** Has `create` store the run that is to follow it, unless another one does. */
  follow(id: string, runId: string, create: (query: Query) => Promise<void>): Promise<boolean> {
    return this.database.transaction(async (query) => {
      await query('select from septet.pull_requests where id = $1 for update', [id]);
      const sql = `select from septet.pull_requests p where id = $1 and ${FOLLOWER} is not null`;
      if ((await query(sql, [id])).length > 0) return false;
      await create(query);
      await query('insert into septet.pull_request_runs (run_id, pull_request) values ($2, $1)', [id, runId]);
      return true;
    });
  }

  async of(runId: string): Promise<StoredPullRequest | undefined> {
    const sql = `select ${pullRequestOf('$1')} as data`;
    return (await this.database.query<{ data: StoredPullRequest | null }>(sql, [runId]))[0]?.data ?? undefined;
  }

  async runs(id: string): Promise<string[]> {
    const sql = 'select run_id from septet.pull_request_runs where pull_request = $1';
    return (await this.database.query<{ run_id: string }>(sql, [id])).map((row) => row.run_id);
  }
}

export function isOpened(pull: StoredPullRequest | undefined): pull is OpenedPullRequest {
  return pull?.number !== undefined;
}

export function viewOfPullRequest(pull: StoredPullRequest | undefined): PullRequestView | undefined {
  if (!isOpened(pull)) return undefined;
  const { number, url, state, branch, base, runId, commit, followedBy } = pull;
  return { number, url, state, branch, base, runId, commit, followedBy };
}
