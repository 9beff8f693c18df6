import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import { statusName } from '../../../domain/pull-request/wording';
import type { RunStatus, RunSummary } from '../../../domain/run/run-view';
import { printable } from '../../wording';
import { useKeys } from './keys';
import { targetIf } from './scrolling';

interface Children {
  children?: ComponentChildren;
}

export type Tone = 'plain' | 'busy' | 'good' | 'warn' | 'bad';

export const RUN_STATUS: Record<RunStatus, { label: string; tone: Tone }> = {
  queued: { label: 'Queued', tone: 'plain' },
  running: { label: 'Running', tone: 'busy' },
  waiting: { label: 'Needs you', tone: 'warn' },
  paused: { label: 'Paused', tone: 'warn' },
  parked: { label: 'Parked', tone: 'warn' },
  delivered: { label: 'Delivered', tone: 'good' },
  answered: { label: 'Answered', tone: 'good' },
  reviewed: { label: 'Reviewed', tone: 'good' },
  merged: { label: 'Merged', tone: 'good' },
  closed: { label: 'Closed', tone: 'plain' },
  failed: { label: 'Failed', tone: 'bad' },
  cancelled: { label: 'Cancelled', tone: 'plain' },
};

export function statusLabel(run: RunSummary, isOwn = true): string {
  if (run.status === 'waiting' && !isOwn) return 'Waiting';
  return statusName(run) === 'following' ? 'Following' : RUN_STATUS[run.status].label;
}

export function Badge({ tone = 'plain', children }: { tone?: Tone } & Children): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Card(props: { title: string; aside?: ComponentChildren; named?: boolean } & Children): JSX.Element {
  const { title, aside, named = false, children } = props;
  return (
    <section class="card" aria-label={title} {...targetIf(named)}>
      <header>
        <h2>{title}</h2>
        {aside && <div class="aside">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

export function Notice({ tone, children }: { tone: Tone } & Children): JSX.Element {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : undefined}>
      {children}
    </div>
  );
}

export function Empty({ children }: Children): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Pending({ remote }: { remote: { error?: string } }): JSX.Element {
  return remote.error ? <Notice tone="bad">{remote.error}</Notice> : <Empty>Loading…</Empty>;
}

export function Command(run: { command: string; exitCode: number | null; output: string }): JSX.Element {
  return (
    <details class="command">
      <summary>
        <code>{run.command}</code>{' '}
        <span class="muted">{run.exitCode === null ? 'did not finish' : `exit ${run.exitCode}`}</span>
      </summary>
      <pre>{printable(run.output) || '(no output)'}</pre>
    </details>
  );
}

/** A view has at most one, which `/` leads to. */
export function Search(props: { label: string; value: string; onChange: (text: string) => void }): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => field.current?.focus() });
  return (
    <input
      ref={field}
      type="search"
      aria-label={props.label}
      placeholder={props.label}
      value={props.value}
      onInput={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}

/** A modal dialog, open for as long as it is drawn. */
export function Dialog({ title, onClose, children }: { title: string; onClose: () => void } & Children): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form method="dialog">
        <h2>{title}</h2>
        {children}
      </form>
    </dialog>
  );
}
