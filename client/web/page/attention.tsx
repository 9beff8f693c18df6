import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { hasEnded, type RunSummary } from '../../../domain/run/run-view';
import { useKeys } from './keys';
import { statusLabel } from './parts';
import { runLink } from './route';

export function needsAnswer({ status }: RunSummary): boolean {
  return status === 'waiting' || status === 'parked';
}

/** Leads to each of the runs that wait for this person in turn, the oldest first. */
export function NeedsYou({ waiting, runId }: { waiting: RunSummary[]; runId?: string }): JSX.Element | null {
  const queue = waiting.toReversed();
  const next = queue[(queue.findIndex((run) => run.runId === runId) + 1) % queue.length];
  useKeys({ w: () => next && (location.hash = runLink(next.runId)) });
  useEffect(() => void (document.title = queue.length ? `(${queue.length}) Septet` : 'Septet'), [queue.length]);
  if (!next) return null;
  return (
    <a class="button needs-you" href={runLink(next.runId)} title={next.title}>
      {queue.length} {queue.length === 1 ? 'needs' : 'need'} you <kbd>w</kbd>
    </a>
  );
}

/** Tells the desktop of a run that has come to need the person, or has ended, while they look at something else. */
export function NotifySwitch({ runs }: { runs: RunSummary[] }): JSX.Element | null {
  // An editor has notifications of its own, and a phone's browser may have none.
  const possible = parent === window && 'Notification' in window;
  const [on, setOn] = useState(possible && Notification.permission === 'granted' && localStorage.notify === 'true');
  const known = useRef(new Map<string, RunSummary['status']>());
  const openedAt = useRef(new Date().toISOString());

  useEffect(() => {
    for (const run of runs) {
      const before = known.current.get(run.runId) ?? (run.createdAt > openedAt.current ? 'running' : run.status);
      known.current.set(run.runId, run.status);
      const isNews = before !== run.status && (needsAnswer(run) || hasEnded(run.status));
      if (on && isNews && !document.hasFocus()) notify(run);
    }
  }, [runs]);

  if (!possible) return null;
  async function toggle(): Promise<void> {
    setOn(!on);
    const wanted = !on && (await Notification.requestPermission()) === 'granted';
    localStorage.notify = String(wanted);
    setOn(wanted);
  }
  const blocked = Notification.permission === 'denied';
  return (
    <label class="check" title={blocked ? 'The browser blocks notifications from this address' : undefined}>
      <input type="checkbox" checked={on} disabled={blocked} onChange={() => void toggle()} />
      Notify me on the desktop
    </label>
  );
}

function notify(run: RunSummary): void {
  // With the same tag, several tabs raise one.
  const notification = new Notification(statusLabel(run), {
    body: run.title,
    tag: `${run.runId} ${run.status} ${run.usd}`,
  });
  notification.onclick = () => {
    location.hash = runLink(run.runId);
    focus();
  };
}
