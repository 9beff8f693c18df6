export interface Span {
  from: number;
  to: number;
}

export interface TimeScale {
  /** Where a moment lies, from 0 to 1. */
  at: (time: number) => number;
  /** Stretches in which nothing worked, drawn shorter than they were. */
  pauses: Span[];
}

/** The most room that a pause gets, as a share of the working time. */
const PAUSE_SHARE = 0.06;

/** Maps time to width so that a night spent waiting for an answer does not squeeze the work out of sight. */
export function timeScale(work: Span[], whole: Span): TimeScale {
  const idle: Span[] = [];
  let reached = whole.from;
  for (const span of [...work.toSorted((a, b) => a.from - b.from), { from: whole.to, to: whole.to }]) {
    if (span.from > reached) idle.push({ from: reached, to: span.from });
    reached = Math.max(reached, span.to);
  }

  const worked = idle.reduce((rest, span) => rest - length(span), length(whole));
  const room = Math.max(worked * PAUSE_SHARE, 1);
  const pauses = idle.filter((span) => length(span) > room);
  const drawn = (time: number): number =>
    pauses.reduce(
      (width, pause) => width - clamp((time - pause.from) / length(pause)) * (length(pause) - room),
      time - whole.from,
    );
  const total = drawn(whole.to) || 1;
  return { at: (time) => clamp(drawn(time) / total), pauses };
}

/** What is left of `span` without the waits that lie wholly in it. `waits` are in order. */
export function around(span: Span, waits: Span[]): Span[] {
  const inside = waits.filter((wait) => wait.from > span.from && wait.to <= span.to);
  const starts = [span.from, ...inside.map((wait) => wait.to)];
  return starts
    .map((from, index) => ({ from, to: inside[index]?.from ?? Math.max(from, span.to) }))
    .filter((piece, index) => index === 0 || length(piece) > 0);
}

/** Puts spans that overlap in different rows, and returns the row of each. */
export function stackRows(spans: Span[]): number[] {
  const rowEnds: number[] = [];
  return spans.map((span) => {
    const free = rowEnds.findIndex((end) => end <= span.from);
    const row = free < 0 ? rowEnds.length : free;
    rowEnds[row] = span.to;
    return row;
  });
}

function length(span: Span): number {
  return span.to - span.from;
}

function clamp(share: number): number {
  return Math.min(Math.max(share, 0), 1);
}
