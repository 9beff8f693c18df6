import { basename } from 'node:path';
import type { OwnerSpend } from '../../../domain/run/filter';
import type { RunStatus, RunSummary } from '../../../domain/run/run-view';
import { LISTED } from '../../../infra/store/runs';
import type { ListOptions } from '../../types';
import { dollars, duration, number, oneLine } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, progress, type Look } from '../output';
import { statusWord } from '../terminal/board';
import { columns, fit } from '../terminal/layout';

type Options = Omit<ListOptions, 'status' | 'repository'> & { status?: string; repo?: string; sum?: boolean };

export function run(call: Invocation): Promise<number> {
  const { all, sum, status, repo, ...others } = call.options as Options;
  const statuses = status?.toLowerCase().split(/\s*,\s*/) as RunStatus[] | undefined;
  const filter = { ...others, status: statuses, repository: repo };
  return withSeptet(call, async (septet) => {
    if (sum) {
      const spend = await septet.spend(filter);
      if (call.json) printJson(spend);
      else print(sums(spend, lookOf()));
      return 0;
    }
    const runs = await septet.list({ ...filter, all });
    if (call.json) printJson(runs);
    else if (runs.length > 0) print(table(runs, lookOf()));
    else if (Object.values(filter).some((given) => given !== undefined)) print(['No run matches.']);
    else print(['No runs yet. Start one with septet run "TASK", or try septet demo.']);
    if (!all && runs.length >= LISTED) progress('Older runs that have ended are shown with --all.');
    return 0;
  });
}

function sums(spend: OwnerSpend[], { colours }: Look): string[] {
  const total = (of: 'runs' | 'usd'): number => spend.reduce((sum, each) => sum + each[of], 0);
  const rows = [...spend, { owner: 'Total', runs: total('runs'), usd: total('usd') }];
  return columns([
    ['OWNER', 'RUNS', 'COST'].map((name) => colours.dim(name)),
    ...rows.map(({ owner = 'unknown', runs, usd }) => [oneLine(owner), number(runs), dollars(usd)]),
  ]);
}

function table(runs: RunSummary[], { colours, width }: Look): string[] {
  const rows = runs.map((run) => [
    run.runId,
    statusWord(run, colours),
    `${duration(Date.now() - Date.parse(run.createdAt)).split(' ')[0]} ago`,
    dollars(run.usd),
    fit(oneLine(run.owner ?? ''), 20),
    fit(oneLine(basename(run.repo)), 20),
    `${run.pullRequest ? `${colours.dim(`#${run.pullRequest.number} ${run.pullRequest.state}`)} ` : ''}${oneLine(run.title)}`,
  ]);
  const header = ['RUN', 'STATUS', 'STARTED', 'COST', 'OWNER', 'REPOSITORY', 'TASK'].map((name) => colours.dim(name));
  const isShared = new Set(runs.flatMap(({ owner }) => owner ?? [])).size > 1;
  const shown = width < 70 ? [0, 1, 6] : [0, 1, 2, 3, ...(isShared ? [4] : []), 5, 6];
  return columns([header, ...rows].map((row) => row.filter((_, at) => shown.includes(at)))).map((line) =>
    fit(line, width),
  );
}
