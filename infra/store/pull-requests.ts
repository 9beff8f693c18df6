import type { PullRequestView } from '../../domain/pull-request/view';
import type { RunSummary } from '../../domain/run/run-view';
import type { Database } from './database';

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
}

export type OpenedPullRequest = StoredPullRequest & PullRequestView;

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

  async of(runId: string): Promise<StoredPullRequest | undefined> {
    const [row] = await this.database.query<{ data: StoredPullRequest }>(
      'select data from septet.pull_requests join septet.pull_request_runs on pull_request = id where run_id = $1',
      [runId],
    );
    return row?.data;
  }

  /** Oldest first. */
  runs(id: string): Promise<Pick<RunSummary, 'runId' | 'phase' | 'status'>[]> {
    return this.database.query(
      `select id as "runId", phase, status from septet.runs join septet.pull_request_runs on run_id = id
       where pull_request = $1 order by created_at`,
      [id],
    );
  }
}

export function isOpened(pull: StoredPullRequest | undefined): pull is OpenedPullRequest {
  return pull?.number !== undefined;
}

export function viewOfPullRequest(pull: StoredPullRequest | undefined): PullRequestView | undefined {
  if (!isOpened(pull)) return undefined;
  const { number, url, state, branch, base, runId, commit } = pull;
  return { number, url, state, branch, base, runId, commit };
}
