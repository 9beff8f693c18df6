import { UsageError } from '../../domain/errors';
import type { Seat } from '../../domain/models/seats';
import { reviewView } from '../../domain/review/subject';
import { criterionView } from '../../domain/run/criterion-view';
import type { Stamped } from '../../domain/run/journal';
import { recordOf, type RunRecord } from '../../domain/run/record';
import {
  statusWhileAsking,
  type AssignmentView,
  type RunView,
  type SpendLine,
  type StageView,
} from '../../domain/run/run-view';
import { shareTime, type Span } from '../../domain/run/time';
import type { Query } from './database';
import { viewFollowing } from './following';
import type { Hosts } from './hosts';
import type { Journal } from './journal';
import type { PullRequests } from './pull-requests';
import type { Runs } from './runs';
import type { Spans } from './spans';

type Tables = { runs: Runs; journal: Journal; spans: Spans; hosts: Hosts; pullRequests: PullRequests };
type ChargeRow = SpendLine & { assignment: string; unpricedTokens: number };

/** Everything that a client shows of a run. It comes from Postgres alone, so it outlasts Temporal's memory. */
export async function viewRun(store: Tables, query: Query, runId: string): Promise<RunView> {
  const run = await store.runs.get(runId);
  if (!run) throw new UsageError(`There is no run ${runId}. See septet list.`);
  // One after the other, on one connection: opening more would cost a short command more than it saves.
  const events = await store.journal.read(runId);
  const record = recordOf(events);
  const { open } = record.questions;
  const baseline = record.setup.baselines.current?.gate;
  const endedAt = record.end?.at;
  const answer = record.end?.status === 'answered' ? record.taskAnswer.standing : undefined;
  const until = endedAt ? new Date(endedAt) : new Date();
  const charges = await readCharges(query, runId);
  const assignments = await readAssignments(query, runId, charges, endedAt);
  const spans = await store.spans.read(runId, until);
  const host = await store.hosts.get(run.host);
  const lines = spendLines(charges);
  const usd = lines.reduce((sum, line) => sum + (line.usd ?? 0), 0);
  return {
    runId,
    title: run.title,
    repo: run.repo,
    owner: run.owner,
    status: record.end?.status ?? (open ? statusWhileAsking(open.topic) : run.queued ? 'queued' : 'running'),
    queued: endedAt || open ? undefined : run.queued,
    outage: run.outage,
    phase: record.stages.phase,
    createdAt: run.createdAt,
    endedAt,
    usd,
    branch: record.end?.branch,
    pullRequest: run.pullRequest,
    following: run.options?.kind === 'follow' ? await viewFollowing(store, runId, record) : undefined,
    kind: run.options?.kind ?? 'full',
    task: run.task,
    parent: run.parent,
    behind: record.work.behind,
    base: record.work.base ?? run.from,
    commit: record.review?.commit ?? record.work.handOffs.at(-1)?.commit,
    review: record.review && reviewView(record.review, record.gates.last?.red),
    changes: [...record.work.changes],
    stage: record.stages.current,
    round: record.stages.round,
    answer: answer?.text,
    answeredBy: answer && { seat: answer.seat, concerns: answer.concerns ?? [] },
    askedBy: run.options?.kind && run.options.approvedBy,
    failure: record.end?.failure,
    cancelledBy: record.end?.by,
    host: { ...host, lost: host.lost && (run.hosted || run.phase === 'follow') && !endedAt },
    question: open?.question,
    topic: open?.topic,
    asked: record.questions.closed.map(({ question }) => question),
    signals: [...record.questions.signals],
    messages: [...record.messages.numbered],
    independence: record.sides?.independence,
    gateCommands: record.work.base ? record.setup.commands : undefined,
    warnings: [...record.warnings],
    meeting: [...record.planning.meeting],
    plan: record.planning.plan,
    stages: answer ? [] : stagesOf(record, run.title, assignments),
    assignments,
    gates: [...(baseline ? [baseline] : []), ...record.gates.all],
    findings: record.findings.all.map(({ touched, commit, brokenAt, ...finding }) => finding),
    notes: [...record.ledger.notes],
    unread: record.readings.unreadAt(),
    excuses: [...(record.lineage?.excuses ?? []), ...record.gates.excuses],
    newPackages: record.work.handOffs.at(-1)?.newPackages ?? [],
    spend: {
      usd,
      limitUsd: run.limits.usd,
      unpricedTokens: charges.reduce((sum, charge) => sum + charge.unpricedTokens, 0),
      limitTokens: run.limits.tokens,
      lines,
    },
    time: shareTime([...spans, ...questionSpans(events, until)]),
    waits: questionSpans(events, until)
      .slice(0, open ? -1 : undefined)
      .map(({ from, to }) => ({ from: new Date(from).toISOString(), to: new Date(to).toISOString() })),
  };
}

function readCharges(query: Query, runId: string): Promise<ChargeRow[]> {
  return query<ChargeRow>(
    `select assignment, seat, model, lab, count(*)::int as requests, sum(input)::float8 as input,
       sum(cached)::float8 as cached, sum(output)::float8 as output, sum(usd) as usd,
       sum(unpriced_tokens) as "unpricedTokens"
     from septet.charges where run_id = $1 and (state = 'lost' or input + output > 0)
     group by assignment, seat, model, lab order by min(at)`,
    [runId],
  );
}

function spendLines(charges: ChargeRow[]): SpendLine[] {
  const lines = new Map<string, SpendLine>();
  for (const { assignment, unpricedTokens, ...charge } of charges) {
    const key = `${charge.seat} ${charge.model}`;
    const line = lines.get(key);
    if (!line) lines.set(key, charge);
    else {
      for (const count of ['requests', 'input', 'cached', 'output'] as const) line[count] += charge[count];
      if (charge.usd !== null) line.usd = (line.usd ?? 0) + charge.usd;
    }
  }
  return [...lines.values()];
}

interface AssignmentRow {
  id: string;
  seat: Seat;
  agent: string | null;
  stage: number | null;
  title: string;
  status: AssignmentView['status'];
  step: number;
  doing: string;
  started_at: Date;
  ended_at: Date | null;
}

async function readAssignments(
  query: Query,
  runId: string,
  charges: ChargeRow[],
  runEndedAt: string | undefined,
): Promise<AssignmentView[]> {
  const rows = await query<AssignmentRow>('select * from septet.assignments where run_id = $1 order by started_at', [
    runId,
  ]);
  return rows.map((row) => ({
    id: row.id,
    seat: row.seat,
    agent: row.agent ?? undefined,
    stage: row.stage ?? undefined,
    title: JSON.parse(row.title) as string,
    status: runEndedAt && row.status !== 'done' ? 'stopped' : row.status,
    step: row.step,
    doing: JSON.parse(row.doing) as string,
    models: charges
      .filter((charge) => charge.assignment === row.id && charge.output > 0)
      .map(({ model, lab }) => ({ name: model, lab })),
    startedAt: row.started_at.toISOString(),
    endedAt: row.ended_at?.toISOString() ?? runEndedAt,
  }));
}

function stagesOf(record: RunRecord, runTitle: string, assignments: AssignmentView[]): StageView[] {
  const unplanned = record.kind === 'quick' ? [{ title: runTitle, criteria: record.planning.criteriaOf(1) }] : [];
  return (record.planning.plan?.stages ?? unplanned).map(({ title, criteria }, index) => {
    const number = index + 1;
    const commit = record.stages.passed.get(number);
    const labs = (wrote: boolean): string[] => {
      const theirs = assignments.filter(({ stage, seat }) => stage === number && (seat === 'code') === wrote);
      return [...new Set(theirs.flatMap(({ models }) => models.map(({ lab }) => lab)))];
    };
    return {
      number,
      title,
      status: commit ? 'passed' : record.stages.current !== number ? 'pending' : record.end ? 'stopped' : 'active',
      commit,
      rounds: record.stages.rounds.get(number) ?? 0,
      criteria: criteria.map((criterion) => criterionView(criterion, record)),
      wrote: labs(true),
      judged: labs(false),
      unfinished: record.work.allAgents.flatMap(({ name, stage, result }) =>
        stage === number && result?.complete === false ? { agent: name, report: result.report } : [],
      ),
    };
  });
}

function questionSpans(events: Stamped[], until: Date): Span[] {
  const edges = events.filter(({ type }) => type === 'asked' || type === 'answered');
  return edges.flatMap(({ type, at }, index): Span[] =>
    type === 'asked' ? [{ kind: 'people', from: Date.parse(at), to: +new Date(edges[index + 1]?.at ?? until) }] : [],
  );
}
