import { z } from 'zod';
import type { ReviewScore } from './review-trial';

/** By `RUN/FINDING`: it is the task's known bug, another real one, or no bug. */
export const Labels = z.record(z.string(), z.enum(['known', 'real', 'wrong']));
export type Labels = z.infer<typeof Labels>;

export type ReviewRow = ReviewScore & { task: string; runId: string; hasBug: boolean };

export interface ReviewTotals {
  reviews: number;
  bugs: number;
  found: number;
  confirmed: number;
  /** With the unlabelled, so that a figure which nobody has checked is too low and never too high. */
  wrong: number;
  unlabelled: { key: string; task: string; title: string }[];
  /** Null where there is nothing to divide by. */
  recall: number | null;
  precision: number | null;
  questions: number;
  usd: number;
  seconds: number;
}

export function reviewTotals(rows: ReviewRow[], labels: Labels): ReviewTotals {
  const findings = rows.flatMap((row) =>
    row.findings.map(({ id, title, known }) => {
      const key = `${row.runId}/${id}`;
      return { key, row, title, label: labels[key] ?? (known ? 'known' : undefined) };
    }),
  );
  const bugs = rows.filter(({ hasBug }) => hasBug);
  const found = bugs.filter((bug) => findings.some(({ row, label }) => row === bug && label === 'known')).length;
  const right = findings.filter(({ label }) => label === 'known' || label === 'real').length;
  const sum = (key: 'questions' | 'usd' | 'seconds'): number => rows.reduce((all, row) => all + row[key], 0);
  return {
    ...{ reviews: rows.length, bugs: bugs.length, found, confirmed: findings.length, wrong: findings.length - right },
    unlabelled: findings.filter(({ label }) => !label).map(({ key, row, title }) => ({ key, task: row.task, title })),
    recall: bugs.length > 0 ? found / bugs.length : null,
    precision: findings.length > 0 ? right / findings.length : null,
    ...{ questions: sum('questions'), usd: sum('usd'), seconds: sum('seconds') },
  };
}
