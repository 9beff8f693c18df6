// Reads what the sandboxes' supervisors write under a run's folder: jobs/of-WORKSPACE/SANDBOX/records.jsonl, and
// beside it logs/ID.log, which goes on in ID.log.1, ID.log.2… A long log's middle files are removed.
import { createReadStream } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { JobRecord } from '../lib/sandbox/supervisor/records';
import { asWritten, endingOf, whoWorkedIn, type KnownRun } from './job-names';
import type { LogEntry } from './types';

const NEWLINE = 10;
const GAP = '[… the middle of this output was not kept …]\n';
/** A line that never ends, such as a progress bar, is passed on at this size. */
const LONGEST_LINE = 65_536;

interface Job extends JobRecord {
  workspace: string;
  /** The log's files that exist, by number. */
  files: Map<number, string>;
}

interface Cursor {
  file: number;
  offset: number;
  unfinishedLine: Buffer;
}

/** The output of a run's commands. Each read gives what has been written since the one before. */
export class JobOutput {
  private readonly cursors = new Map<string, Cursor>();
  private readonly toldEnded = new Set<string>();
  private readonly dir: string;

  constructor(runDir: string) {
    this.dir = join(runDir, 'jobs');
  }

  /** Lines come whole, unless this is the `last` read. */
  async *read(run: KnownRun, wanted: (workspace: string) => boolean, last: boolean): AsyncGenerator<LogEntry> {
    const jobs = await this.jobs();
    const workspaces = [...new Set(jobs.map(({ workspace }) => workspace))];
    for (const job of jobs.filter(({ workspace }) => wanted(workspace))) {
      const { workspace, id } = job;
      const [by, ending] = [whoWorkedIn(workspace, workspaces, run), endingOf(job)];
      const about = { kind: 'job', workspace, job: id, by, command: asWritten(job.command), ending } as const;
      let told = !ending || this.toldEnded.has(`${workspace} ${id}`);
      for await (const text of this.news(job, last || Boolean(ending))) {
        yield { ...about, text };
        told = true;
      }
      // How a command ended is news even if it printed nothing.
      if (!told) yield { ...about, text: '' };
      if (ending) this.toldEnded.add(`${workspace} ${id}`);
    }
  }

  private async *news({ files }: Job, toTheEnd: boolean): AsyncGenerator<string> {
    const first = files.get(0);
    if (first === undefined) return;
    const cursor = this.cursors.get(first) ?? { file: 0, offset: 0, unfinishedLine: Buffer.alloc(0) };
    this.cursors.set(first, cursor);
    const flush = (upTo = cursor.unfinishedLine.length): string => {
      const text = cursor.unfinishedLine.toString('utf8', 0, upTo);
      cursor.unfinishedLine = cursor.unfinishedLine.subarray(upTo);
      return text;
    };
    for (const [number, path] of [...files].filter(([at]) => at >= cursor.file).sort(([a], [b]) => a - b)) {
      if (number > cursor.file + 1) yield `${flush()}\n${GAP}`;
      if (number > cursor.file) Object.assign(cursor, { file: number, offset: 0 });
      for await (const bytes of readFrom(path, cursor.offset)) {
        cursor.offset += bytes.length;
        cursor.unfinishedLine = Buffer.concat([cursor.unfinishedLine, bytes]);
        const whole = cursor.unfinishedLine.lastIndexOf(NEWLINE) + 1;
        if (whole > 0) yield flush(whole);
      }
    }
    if (cursor.unfinishedLine.length > (toTheEnd ? 0 : LONGEST_LINE)) yield flush();
  }

  private async jobs(): Promise<Job[]> {
    const paths = (await readdir(this.dir, { recursive: true }).catch(whenGone([]))).map((path) =>
      join(this.dir, path),
    );
    const logs = new Map<string, Job['files']>();
    for (const path of paths) {
      const [, log, number = 0] = /^(.*\.log)(?:\.(\d+))?$/s.exec(path) ?? [];
      if (log) logs.set(log, (logs.get(log) ?? new Map<number, string>()).set(Number(number), path));
    }
    const { jobsIn } = await import('../lib/sandbox/supervisor/records');
    const jobs = new Map<string, Job>();
    for (const records of paths.filter((path) => basename(path) === 'records.jsonl')) {
      const workspace = (relative(this.dir, records).split(sep)[0] ?? '').replace(/^of-/, '');
      for (const job of jobsIn(records)) {
        const log = join(dirname(records), 'logs', `${encodeURIComponent(job.id)}.log`);
        jobs.set(log, { ...job, workspace, files: logs.get(log) ?? new Map() });
      }
    }
    return [...jobs.values()].sort((a, b) => a.startedAt - b.startedAt);
  }
}

async function* readFrom(path: string, start: number): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { start });
  } catch (error) {
    whenGone(undefined)(error);
  }
}

/** Supervisors and `septet gc` remove files while they are being read. */
function whenGone<T>(fallback: T): (error: unknown) => T {
  return (error) => {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return fallback;
  };
}
