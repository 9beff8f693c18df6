import { appendFileSync, openSync, readFileSync } from 'node:fs';
import { unlessFails } from '../../../domain/errors';
import type { CommandResult } from '../types';

export interface JobRecord {
  id: string;
  kind: 'command' | 'job' | 'service';
  command: string;
  startedAt: number;
  end?: Pick<CommandResult, 'ending' | 'exitCode' | 'cap' | 'refused'> & { at: number };
}

type Entry = { job: JobRecord } | { epoch: number } | { closed: true };

/** What a supervisor's successor must know, as one line of JSON for each change. */
export class Records {
  readonly jobs = new Map<string, JobRecord>();
  /** The ids of those started since the sandbox was last closed. */
  readonly current = new Set<string>();
  epoch = -Infinity;
  private readonly file: number;

  constructor(path: string) {
    this.file = openSync(path, 'a+');
    for (const entry of entriesIn(readFileSync(this.file, 'utf8'))) this.apply(entry);
    for (const job of this.jobs.values()) job.end ??= { ending: 'lost', exitCode: null, at: job.startedAt };
  }

  add(entry: Entry): void {
    appendFileSync(this.file, `\n${JSON.stringify(entry)}\t`);
    this.apply(entry);
  }

  private apply(entry: Entry): void {
    if ('job' in entry) {
      this.jobs.set(entry.job.id, entry.job);
      this.current.add(entry.job.id);
    } else if ('epoch' in entry) this.epoch = entry.epoch;
    else this.current.clear();
  }
}

/** A line that a crash cut short lacks its final tab, which JSON itself never holds. */
function entriesIn(text: string): Entry[] {
  return text.split('\n').flatMap((line) => (line.endsWith('\t') ? [JSON.parse(line) as Entry] : []));
}

/** For other processes. A job comes again with each change. */
export function jobsIn(path: string): JobRecord[] {
  return entriesIn(unlessFails(() => readFileSync(path, 'utf8')) ?? '').flatMap((entry) =>
    'job' in entry ? entry.job : [],
  );
}
