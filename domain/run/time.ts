import type { RunView } from './run-view';

export interface Span {
  kind: keyof RunView['time'];
  from: number;
  to: number;
}

const PRECEDENCE = ['work', 'people', 'providers'] as const;

/** Shares out wall time, so that seats working in parallel count once, and nobody waits while anything works. */
export function shareTime(spans: Span[]): RunView['time'] {
  const edges = spans
    .filter(({ from, to }) => to > from)
    .flatMap(({ kind, from, to }) => [
      { kind, at: from, change: 1 },
      { kind, at: to, change: -1 },
    ])
    .sort((a, b) => a.at - b.at);
  const open = { work: 0, providers: 0, people: 0 };
  const time = { work: 0, providers: 0, people: 0 };
  let since = 0;
  for (const { kind, at, change } of edges) {
    const current = PRECEDENCE.find((candidate) => open[candidate] > 0);
    if (current) time[current] += at - since;
    open[kind] += change;
    since = at;
  }
  return time;
}
