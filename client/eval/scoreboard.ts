import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import type { Config } from '../../domain/config';
import type { EvalTask } from '../../infra/eval-tasks';
import type { Home } from '../../infra/home';
import { saveFile } from '../../infra/save-file';

/** The full team, and Code alone with the gate. */
export const LINE_UPS = ['team', 'solo'] as const;
export type LineUp = (typeof LINE_UPS)[number];

const Score = z.object({
  /** `wrong` was delivered, and fails the hidden tests. */
  result: z.enum(['solved', 'wrong', 'asked', 'unfinished']),
  questions: z.number(),
  usd: z.number(),
  seconds: z.number(),
});
export type Score = z.infer<typeof Score>;

const Entry = z.object({ runId: z.string(), score: Score.optional() });
type Entry = z.infer<typeof Entry>;

/**
 * What is known of one task under one configuration. Its folder is named after both, so running the same command
 * again carries on, and a change to either starts afresh.
 */
export class TaskSheet {
  readonly dir: string;

  constructor(home: Home, config: Config, task: EvalTask) {
    const hash = createHash('sha256').update(JSON.stringify([config, task.name]));
    for (const path of readdirSync(task.dir, { recursive: true, encoding: 'utf8' }).sort()) {
      const file = join(task.dir, path);
      if (statSync(file, { throwIfNoEntry: false })?.isFile()) hash.update(`\0${path}\0`).update(readFileSync(file));
    }
    this.dir = join(home.dir, 'evals', hash.digest('hex').slice(0, 16));
    mkdirSync(this.dir, { recursive: true });
  }

  read(lineUp: LineUp): Entry | undefined {
    const file = join(this.dir, `${lineUp}.json`);
    return existsSync(file) ? Entry.parse(JSON.parse(readFileSync(file, 'utf8'))) : undefined;
  }

  write(lineUp: LineUp, entry: Entry): void {
    saveFile(join(this.dir, `${lineUp}.json`), JSON.stringify(entry));
  }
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
