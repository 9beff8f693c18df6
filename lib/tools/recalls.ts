import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Workspace } from '../workspace/types';
import { report } from './job-tools';
import type { Toolbox } from './types';

/** The jobs whose end the model wants to hear of, as one empty file each, so that a restarted worker knows them. */
export class Recalls {
  private readonly dir: string;
  private readonly awaited: Set<string>;

  constructor(private readonly workspace: Pick<Workspace, 'stateDir' | 'sandbox'>) {
    this.dir = join(workspace.stateDir, 'recalls');
    this.awaited = new Set(existsSync(this.dir) ? readdirSync(this.dir) : []);
  }

  add(jobId: string): void {
    mkdirSync(this.dir, { recursive: true });
    writeFileSync(join(this.dir, jobId), '');
    this.awaited.add(jobId);
  }

  /** A recall stays due until the transcript has it, so a crash can neither lose nor repeat one. */
  async due(reported: ReadonlySet<string>): ReturnType<Toolbox['recalls']> {
    for (const id of this.awaited) if (reported.has(id)) this.forget(id);
    if (this.awaited.size === 0) return [];

    const sandbox = await this.workspace.sandbox();
    const jobs = new Map((await sandbox.list()).map((job) => [job.id, job]));
    const due = [];
    for (const jobId of this.awaited) {
      const job = jobs.get(jobId);
      if (!job || job.status === 'stopped') this.forget(jobId);
      else if (job.ending)
        due.push({ jobId, text: report(await sandbox.view(jobId), 'A background job has finished.').text });
    }
    return due;
  }

  private forget(jobId: string): void {
    rmSync(join(this.dir, jobId), { force: true });
    this.awaited.delete(jobId);
  }
}
