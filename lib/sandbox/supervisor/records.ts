import { appendFileSync, openSync, readFileSync } from 'node:fs';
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
    const lines = readFileSync(this.file, 'utf8').split('\n');
    // A line that a crash cut short lacks its final tab, which JSON itself never holds.
    for (const line of lines.filter((each) => each.endsWith('\t'))) this.apply(JSON.parse(line) as Entry);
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
