import { basename } from 'node:path';
import type { RunSummary } from '../../../domain/run/run-view';
import { LISTED } from '../../../infra/store/runs';
import { dollars, duration, oneLine } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, progress, type Look } from '../output';
import { statusWord } from '../terminal/board';
import { columns, fit } from '../terminal/layout';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const runs = await septet.list(call.options);
    if (call.json) printJson(runs);
    else if (runs.length === 0) print(['No runs yet. Start one with septet run "TASK", or try septet demo.']);
    else print(table(runs, lookOf()));
    if (!call.options.all && runs.length >= LISTED) progress('Older runs that have ended are shown with --all.');
    return 0;
  });
}

function table(runs: RunSummary[], { colours, width }: Look): string[] {
  const rows = runs.map((run) => [
    run.runId,
    statusWord(run.status, colours),
    `${duration(Date.now() - Date.parse(run.createdAt)).split(' ')[0]} ago`,
    dollars(run.usd),
    fit(oneLine(basename(run.repo)), 20),
    oneLine(run.title),
  ]);
  const header = ['RUN', 'STATUS', 'STARTED', 'COST', 'REPOSITORY', 'TASK'].map((name) => colours.dim(name));
  const shown = width < 70 ? [0, 1, 5] : [0, 1, 2, 3, 4, 5];
  return columns([header, ...rows].map((row) => row.filter((_, at) => shown.includes(at)))).map((line) =>
    fit(line, width),
  );
}
