import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Config } from '../../domain/config';
import type { EvalTask } from '../../infra/eval-tasks';
import type { Home } from '../../infra/home';

/** The full team, and Code alone with the gate. */
export const LINE_UPS = ['team', 'solo'] as const;
export type LineUp = (typeof LINE_UPS)[number];

export const Spent = z.object({ questions: z.number(), usd: z.number(), seconds: z.number() });

export const Score = z.object({
  /** `wrong` was delivered, and fails the hidden tests. */
  result: z.enum(['solved', 'wrong', 'asked', 'unfinished']),
  ...Spent.shape,
});
export type Score = z.infer<typeof Score>;

/**
 * Holds what is known of one task under one configuration. It is named after both, so running the same command
 * again carries on, and a change to either starts afresh.
 */
export function makeTaskFolder(home: Home, config: Config, task: EvalTask): string {
  const hash = createHash('sha256').update(JSON.stringify([config, task.name]));
  for (const path of readdirSync(task.dir, { recursive: true, encoding: 'utf8' }).sort()) {
    const file = join(task.dir, path);
    if (statSync(file, { throwIfNoEntry: false })?.isFile()) hash.update(`\0${path}\0`).update(readFileSync(file));
  }
  const dir = join(home.dir, 'evals', hash.digest('hex').slice(0, 16));
  mkdirSync(dir, { recursive: true });
  return dir;
}

export type Totals = Record<'tasks' | 'solved' | 'deliveredButWrong' | 'questions' | 'usd' | 'seconds', number>;

export function totalsOf(scores: Score[]): Totals {
  const sum = (of: (score: Score) => number | boolean): number =>
    scores.reduce((all, score) => all + Number(of(score)), 0);
  return {
    tasks: scores.length,
    solved: sum(({ result }) => result === 'solved'),
    deliveredButWrong: sum(({ result }) => result === 'wrong'),
    questions: sum(({ questions }) => questions),
    usd: sum(({ usd }) => usd),
    seconds: sum(({ seconds }) => seconds),
  };
}
