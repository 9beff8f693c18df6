import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { GateView } from '../../domain/gate/gate';
import { jobsIn } from '../sandbox/supervisor/records';
import type { WorkArea } from '../workspace/types';

export interface GateLog {
  /** Short. Another than the judged one where earlier tests were put back. */
  commit: string;
  command: string;
  exitCode: number | null;
  file: string;
}

/** The commands that ran in the gate's checkouts during that run of it, in order. Their logs outlive the checkouts. */
export function gateLogs(area: Pick<WorkArea, 'dir'>, gate: Pick<GateView, 'startedAt' | 'endedAt'>): GateLog[] {
  const inside = (dir: string): string[] => (existsSync(dir) ? readdirSync(dir) : []);
  const jobsDir = join(area.dir, 'jobs');
  const found = inside(jobsDir).flatMap((name) => {
    const commit = /^of-gate-(\w+)-/.exec(name)?.[1];
    if (!commit) return [];
    const sandboxes = inside(join(jobsDir, name)).map((sandbox) => join(jobsDir, name, sandbox));
    return sandboxes.flatMap((dir) =>
      jobsIn(join(dir, 'records.jsonl'))
        .filter(({ kind, end }) => end && kind === 'command')
        .map(({ id, command, startedAt, end }) => ({
          ...{ commit, startedAt, exitCode: end?.exitCode ?? null },
          command: command.replace(/^septet_reports=.*\n/, ''),
          file: join(dir, 'logs', `${encodeURIComponent(id)}.log`),
        })),
    );
  });
  return found
    .filter(({ startedAt }) => startedAt >= Date.parse(gate.startedAt) && startedAt <= Date.parse(gate.endedAt))
    .sort((a, b) => a.startedAt - b.startedAt);
}
