import type { RunEvent } from '../../domain/run/journal';
import type { Store } from '../../infra/store/store';
import { busyRun } from './views';

interface StoredRun {
  runId: string;
  host: string;
  owner?: string;
  task?: string;
  /** Leaves the run unfinished, with no workflow behind it. */
  open?: boolean;
  /** In place of a made-up repository. */
  real?: { repo: string; base: string; commit: string; configFile: string };
}

/** Writes the record of a small delivered run straight into Postgres, for tests that only read. */
export async function storeRun(
  store: Store,
  { runId, host, owner, task = 'Add discount codes', open, real }: StoredRun,
): Promise<void> {
  const { base, commit, gates, plan } = { ...busyRun(), ...real };
  const stages = [
    { title: 'Parse codes', goal: 'Parse them.', criteria: [{ id: 'AC-1', text: 'It parses.', tests: [] }] },
  ];
  const events: RunEvent[] = [
    { type: 'prepared', base: base!, commands: { test: 'npm test' } },
    { type: 'baseline', observation: 'base', failing: [], gate: gates[0]! },
    { type: 'planned', plan: { title: plan!.title, design: plan!.design, stages, excuse: [] } },
    { type: 'approved-in-advance', by: 'ana@laptop', markdown: plan!.markdown },
    { type: 'phase', phase: 'code', stage: 1, round: 1 },
    { type: 'handed-off', commit: commit!, message: 'Parse codes', answers: [], newPackages: [] },
    { type: 'gated', gate: gates[2]!, observation: 'head', excused: {} },
    { type: 'stage-passed', stage: 1, commit: commit! },
  ];
  if (!open) events.push({ type: 'ended', status: 'delivered', branch: `septet/${runId}` });
  const limits = { usd: 20, tokens: 1000 };
  await store.runs.create({
    runId,
    task,
    title: task,
    repo: real?.repo ?? '/srv/my shop',
    from: base,
    configFile: real?.configFile,
    host,
    owner,
    limits,
  });
  await store.journal.append(
    runId,
    events.map((event, index) => ({ key: String(index), event })),
  );
}
