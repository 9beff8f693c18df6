import type { JSX } from 'preact';
import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { seatName } from '../../../../domain/models/seats';
import { hasEnded, type RunView } from '../../../../domain/run/run-view';
import type { LogEntry } from '../../../types';
import { count, shortCommit } from '../../../wording';
import { runPath, useRemote } from '../api';
import { TaggedImages } from '../images';
import { useKept } from '../kept';
import { Card, Empty, Pending, Search } from '../parts';
import { runLink } from '../route';
import { Entry } from './log-entry';

const [JOBS, ALL] = ['jobs', 'all'];

/** `chosen` is an assignment's id, `all`, `jobs`, or `jobs/COMMIT` for the gate's commands on that commit. */
export function Logs({ run, chosen }: { run: RunView; chosen?: string }): JSX.Element {
  const [latest] = useState(run.assignments.at(-1)?.id ?? JOBS);
  const [id = latest, commit] = chosen?.split('/') ?? [];
  const [typed, setTyped] = useKept(`search ${run.runId} ${commit}`, '');
  const list = useRef<HTMLElement>(null);
  useEffect(() => void list.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' }), [id]);
  const link = (item: string, seat: string, name: string, detail: string): JSX.Element => (
    <a key={item} href={runLink(run.runId, 'logs', item)} aria-current={item === id ? 'page' : undefined}>
      <span class="seat clip" data-seat={seat}>
        {name}
      </span>
      <span class="muted clip">{detail}</span>
    </a>
  );
  return (
    <div class="split">
      <div class="side">
        <Search label="Search this log" value={typed} onChange={(text) => setTyped(() => text)} />
        <nav ref={list} class="assignments" aria-label="Logs">
          {link(JOBS, JOBS, 'Commands', "The gate's and the seats'")}
          {link(ALL, ALL, 'All seats', 'Every transcript')}
          {run.assignments.map(({ id, seat, agent, title }) => link(id, seat, agent ?? seatName(seat), title))}
        </nav>
      </div>
      <Log key={chosen} run={run} id={id} commit={commit} sought={typed.trim().toLowerCase()} />
    </div>
  );
}

function Log({ run, id, commit, sought }: { run: RunView; id: string; commit?: string; sought: string }): JSX.Element {
  const assignment = run.assignments.find((one) => one.id === id);
  const query: Record<string, string> = assignment
    ? { seat: id }
    : id === ALL
      ? {}
      : { jobs: 'true', ...(commit && { commit }) };
  const remote = useRemote<{ omitted: number; entries: LogEntry[] }>(
    runPath(run.runId, `logs?${new URLSearchParams(query)}`),
    {
      every: hasEnded(run.status) || assignment?.endedAt ? undefined : 1500,
    },
  );
  const entries = useMemo(() => wholeJobs(remote.value?.entries ?? []), [remote.value]);
  const found = useMemo(
    () => [...entries.entries()].filter(([, entry]) => textOf(entry).toLowerCase().includes(sought)),
    [entries, sought],
  );
  if (!remote.value) return <Pending remote={remote} />;

  const { omitted } = remote.value;
  const sourceOf = (entry?: LogEntry): string | undefined => {
    if (entry?.kind === 'job') return entry.by;
    const from = assignment ? undefined : run.assignments.find((one) => one.id === entry?.assignment);
    return from && `${from.agent ?? seatName(from.seat)}: ${from.title}`;
  };
  const title =
    assignment?.title ?? (id === ALL ? 'All seats' : commit ? `The gate on ${shortCommit(commit)}` : 'Commands');
  const models = assignment?.models.map(({ name }) => name).join(', then ');
  return (
    <Card title={title} aside={sought ? `${found.length} of ${count(entries.length, 'entry', 'entries')}` : models}>
      {found.length === 0 && (
        <Empty>
          {sought ? 'Nothing here holds that.' : hasEnded(run.status) ? 'Nothing is kept.' : 'Nothing yet.'}
        </Empty>
      )}
      {omitted > 0 && <Empty>Only the end is shown and searched. septet logs prints all of it.</Empty>}
      <ol class="transcript">
        {found.map(([number, entry], index) => (
          <li key={omitted + number}>
            {sourceOf(entry) !== sourceOf(found[index - 1]?.[1]) && <h3>{sourceOf(entry)}</h3>}
            <Entry entry={entry} sought={sought} opensFailures={Boolean(commit)} />
            {entry.kind === 'result' && <TaggedImages runId={run.runId} text={entry.text} />}
          </li>
        ))}
      </ol>
    </Card>
  );
}

/** A command's output comes in pieces, one after the other. */
function wholeJobs(entries: LogEntry[]): LogEntry[] {
  const whole: LogEntry[] = [];
  for (const entry of entries) {
    const last = whole.at(-1);
    const goesOn =
      entry.kind === 'job' && last?.kind === 'job' && last.job === entry.job && last.workspace === entry.workspace;
    if (goesOn) last.text += entry.text;
    else whole.push({ ...entry });
  }
  return whole;
}

function textOf(entry: LogEntry): string {
  if (entry.kind === 'job') return `${entry.by}\n${entry.command}\n${entry.text}`;
  const calls = entry.kind === 'reply' ? entry.calls.map((call) => `${call.name} ${call.arguments}`) : [];
  return [entry.text, ...calls].join('\n');
}
