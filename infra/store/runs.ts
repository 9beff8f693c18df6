import type { RunOptions } from '../../domain/questions/signals';
import type { CheckedFilter, OwnerSpend } from '../../domain/run/filter';
import type { Phase, RunStatus, RunSummary } from '../../domain/run/run-view';
import type { Author } from '../git';
import type { Query } from './database';
import { pullRequestOf, viewOfPullRequest, type StoredPullRequest } from './pull-requests';

export interface NewRun {
  runId: string;
  task: string;
  title: string;
  repo: string;
  /** Its base. Undefined for a repository with no commits. */
  from: string | undefined;
  /** The full name of the branch that the work started from, if it was one. */
  startBranch?: string;
  /** The run that a follow-up continues. */
  parent?: string;
  /** Who started it. */
  owner?: string;
  /** Whom its commits credit, if not the host's git identity. */
  author?: Author;
  configFile: string | undefined;
  host: string;
  limits: { usd: number; tokens: number };
  options?: RunOptions;
}

export interface StoredRun extends NewRun, RunSummary {
  /** The workflow execution that holds the run. */
  execution: string | null;
  /** False until the run is placed: `host` is then only the home that started it. */
  hosted: boolean;
}

interface Row {
  id: string;
  request: string;
  title: string;
  repo: string;
  host: string;
  owner: string | null;
  execution: string | null;
  hosted: boolean | null;
  state: RunStatus;
  queued: string | null;
  outage: { doing: string; at: string } | null;
  phase: Phase;
  branch: string | null;
  limit_usd: number;
  limit_tokens: number;
  spent: number;
  created_at: Date;
  ended_at: Date | null;
  pull: StoredPullRequest | null;
}

/** The run's own total includes reservations, which are not spent yet. */
const SPENT = `(select coalesce(sum(usd), 0) from septet.charges where run_id = runs.id and state <> 'reserved')`;
const PULL = pullRequestOf('runs.id');

/** SQL for the outage that a run waits out: that of the seat which tries again first. */
const OUTAGE = `(select json_build_object('doing', doing, 'at', retry_at) from septet.assignments
  where run_id = runs.id and runs.ended_at is null and retry_at is not null order by retry_at limit 1)`;

export const LISTED = 100;
const QUEUED = `(select reason from septet.places where run_id = runs.id)`;
export const STATUS = `(case when status = 'running' and ${QUEUED} is not null then 'queued' else status end)`;

const PASSES = `($1::text[] is null or ${STATUS} = any($1)) and ($2::text is null or owner = $2)
  and ($3::text is null or strpos(lower(repo), lower($3)) > 0) and ($4::timestamptz is null or created_at >= $4)`;

function valuesOf({ status, owner, repository, since }: CheckedFilter): unknown[] {
  return [status, owner, repository, since];
}

export class Runs {
  constructor(private readonly query: Query) {}

  async create({ runId, title, repo, host, owner, limits, ...request }: NewRun): Promise<void> {
    await this.query(
      `insert into septet.runs (id, request, title, repo, host, owner, limit_usd, limit_tokens)
       values ($1, $2, $3, $4, $5, $6, $7, $8)`,
      [runId, JSON.stringify(request), title.replaceAll('\0', ''), repo, host, owner, limits.usd, limits.tokens],
    );
  }

  async remove(runId: string): Promise<void> {
    await this.query('delete from septet.runs where id = $1', [runId]);
  }

  async get(runId: string): Promise<StoredRun | undefined> {
    const [row] = await this.query<Row>(
      `select runs.*, ${STATUS} as state, ${QUEUED} as queued, ${SPENT} as spent, ${PULL} as pull, ${OUTAGE} as outage,
         (select execution from septet.holders where run_id = id), (select hosted from septet.places where run_id = id)
       from septet.runs where id = $1`,
      [runId],
    );
    if (!row) return undefined;
    const request = JSON.parse(row.request) as Omit<NewRun, 'runId' | 'title' | 'repo' | 'host' | 'limits'>;
    const limits = { usd: row.limit_usd, tokens: row.limit_tokens };
    return {
      ...summaryOf(row),
      ...request,
      host: row.host,
      hosted: row.hosted ?? false,
      execution: row.execution,
      limits,
    };
  }

  /** The ids that start with `prefix`, latest first, and no more than a person wants to choose from. */
  async find(prefix: string): Promise<string[]> {
    // A range, because a prepared statement's plan cannot use an index for a prefix that it does not know yet.
    const rows = await this.query<{ id: string }>(
      `with found as materialized (
         select id, created_at from septet.runs where id collate "C" between $1 and $1 || '~'
       ) select id from found order by created_at desc limit 10`,
      [prefix],
    );
    return rows.map(({ id }) => id);
  }

  async latest({ owner, repos }: { owner?: string; repos?: string[] }): Promise<string | undefined> {
    const [row] = await this.query<{ id: string }>(
      `select id from septet.runs where ($1::text is null or owner = $1) and ($2::text[] is null or repo = any($2))
       order by created_at desc limit 1`,
      [owner, repos],
    );
    return row?.id;
  }

  async lastDelivered(repo: string, branch: string): Promise<string | undefined> {
    const [row] = await this.query<{ id: string }>(
      `select id from septet.runs where repo = $1 and branch = $2 and status = 'delivered' order by ended_at desc limit 1`,
      [repo, branch],
    );
    return row?.id;
  }

  /** Latest first. Unless `all` is asked for, ended runs are left out beyond the latest `LISTED`. */
  async list({ all = false, ...filter }: CheckedFilter & { all?: boolean } = {}): Promise<RunSummary[]> {
    const rows = await this.query<Row>(
      `with listed as (
         (select id from septet.runs where ${PASSES} order by created_at desc limit ${all ? 'all' : LISTED})
         union select id from septet.runs where ${PASSES} and ended_at is null
       )
       select id, title, repo, owner, phase, branch, created_at, ended_at,
         ${STATUS} as state, ${QUEUED} as queued, ${SPENT} as spent, ${PULL} as pull, ${OUTAGE} as outage
       from septet.runs where id = any(array(select id from listed)) order by created_at desc`,
      valuesOf(filter),
    );
    return rows.map(summaryOf);
  }

  /** Of all the runs that pass, dearest first. */
  async spend(filter: CheckedFilter): Promise<OwnerSpend[]> {
    const rows = await this.query<OwnerSpend>(
      `select owner, count(*)::int as runs, sum(${SPENT}) as usd from septet.runs where ${PASSES}
       group by owner order by 3 desc, 1`,
      valuesOf(filter),
    );
    return rows.map((row) => ({ ...row, owner: row.owner ?? undefined }));
  }

  async unfinishedOn(host: string): Promise<Pick<NewRun, 'runId' | 'configFile'>[]> {
    const rows = await this.query<Pick<Row, 'id' | 'request'>>(
      'select id, request from septet.runs where host = $1 and ended_at is null order by created_at',
      [host],
    );
    return rows.map(({ id, request }) => ({ runId: id, configFile: (JSON.parse(request) as NewRun).configFile }));
  }

  async moveTo(runId: string, host: string): Promise<void> {
    await this.query('update septet.runs set host = $2 where id = $1', [runId, host]);
  }

  async setLimits(runId: string, { usd, tokens }: NewRun['limits']): Promise<void> {
    await this.query('update septet.runs set limit_usd = $2, limit_tokens = $3 where id = $1', [runId, usd, tokens]);
  }
}

function summaryOf(row: Row): RunSummary {
  return {
    runId: row.id,
    title: row.title,
    repo: row.repo,
    owner: row.owner ?? undefined,
    status: row.state,
    queued: (row.state === 'queued' && row.queued) || undefined,
    outage: row.outage
      ? { message: JSON.parse(row.outage.doing) as string, nextTry: new Date(row.outage.at).toISOString() }
      : undefined,
    phase: row.phase,
    createdAt: row.created_at.toISOString(),
    endedAt: row.ended_at?.toISOString(),
    usd: row.spent,
    branch: row.branch ?? undefined,
    pullRequest: viewOfPullRequest(row.pull ?? undefined),
  };
}
