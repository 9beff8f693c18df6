import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { seatName } from '../../../../domain/models/seats';
import { type AssignmentView, hasEnded, type RunView } from '../../../../domain/run/run-view';
import type { LogEntry } from '../../../types';
import { clip, count, oneLine, printable } from '../../../wording';
import { runPath, useRemote } from '../api';
import { TaggedImages } from '../images';
import { Card, Empty, Pending } from '../parts';
import { runLink } from '../route';

const JOBS = 'jobs';

export function Logs({ run, chosen }: { run: RunView; chosen?: string }): JSX.Element {
  const [latest] = useState(run.assignments.at(-1)?.id ?? JOBS);
  const id = chosen ?? latest;
  const list = useRef<HTMLElement>(null);
  useEffect(() => void list.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest' }), [id]);
  const link = (item: string, name: JSX.Element, detail: string): JSX.Element => (
    <a key={item} href={runLink(run.runId, 'logs', item)} aria-current={item === id ? 'page' : undefined}>
      {name}
      <span class="muted clip">{detail}</span>
    </a>
  );
  return (
    <div class="logs">
      <nav ref={list} class="assignments" aria-label="Assignments">
        {link(
          JOBS,
          <span class="seat" data-seat="jobs">
            Jobs
          </span>,
          'Output of commands',
        )}
        {run.assignments.map(({ id, seat, agent, title }) =>
          link(
            id,
            <span class="seat clip" data-seat={seat}>
              {agent ?? seatName(seat)}
            </span>,
            title,
          ),
        )}
      </nav>
      <Log key={id} run={run} assignment={run.assignments.find((assignment) => assignment.id === id)} />
    </div>
  );
}

function Log({ run, assignment }: { run: RunView; assignment?: AssignmentView }): JSX.Element {
  const query = assignment ? `seat=${encodeURIComponent(assignment.id)}` : 'jobs=true';
  const growing = !hasEnded(run.status) && !assignment?.endedAt;
  const remote = useRemote<{ omitted: number; entries: LogEntry[] }>(runPath(run.runId, `logs?${query}`), {
    every: growing ? 1500 : undefined,
  });
  if (!remote.value) return <Pending remote={remote} />;

  const { omitted, entries } = remote.value;
  const models = assignment?.models.map((model) => model.name) ?? [];
  return (
    <Card title={assignment?.title ?? 'Jobs'} aside={assignment && [assignment.id, ...models].join(', ')}>
      {!entries.length && <Empty>Nothing yet.</Empty>}
      {omitted > 0 && <Empty>Only the end is shown. septet logs prints all of it.</Empty>}
      <ol class="transcript">
        {entries.map((entry, index) => (
          <li key={omitted + index}>
            <Entry entry={entry} />
            {entry.kind === 'result' && <TaggedImages runId={run.runId} text={entry.text} />}
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Entry({ entry }: { entry: LogEntry }): JSX.Element {
  switch (entry.kind) {
    case 'prompt':
      return <Fold label="Prompt" text={entry.text} />;
    case 'result':
      return (
        <Fold label={entry.failed ? 'Failed' : 'Result'} look={entry.failed ? 'bad' : 'muted'} text={entry.text} />
      );
    case 'job':
      return <Fold label={entry.job} gist={entry.command} text={entry.text} />;
    case 'reply':
      return (
        <>
          {entry.text && <p class="verbatim">{printable(entry.text)}</p>}
          {entry.calls.map((call) => (
            <Fold label={call.name} look="busy" text={call.arguments} />
          ))}
        </>
      );
  }
}

function Fold(props: { label: string; look?: string; gist?: string; text: string }): JSX.Element {
  const { label, look = 'muted', text, gist = text } = props;
  const [open, setOpen] = useState(false);
  const lines = text.trimEnd().split('\n').length;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="line">
        <code class={look}>{label}</code>
        <code class="grow clip muted">{oneLine(clip(gist, 200))}</code>
        {lines > 1 && <small class="muted">{count(lines, 'line')}</small>}
      </summary>
      {open && <pre>{printable(text)}</pre>}
    </details>
  );
}
