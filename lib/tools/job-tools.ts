import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import { clip } from '../../domain/text/text';
import type { Job, JobView, WaitResult } from '../sandbox/types';
import { Cmd, CUT_OFF, Cwd, ExcerptShape, Timeout, type Commands } from './shell-tools';
import { defineTool, nameOfCall, type Tool, type ToolResult } from './types';

const DEFAULT_WAIT_SECONDS = 60;
const MAX_LISTED = 100;
const JobId = { job_id: z.string() };

interface JobToolOptions extends Commands {
  /** Given only when the toolset allows recalls. Called before the job starts. */
  onRecall?(jobId: string): void;
}

/** Docker Agent's `background_jobs` toolset, with the same names and parameters and a few optional ones more. */
export function jobTools({ sandbox, env, onRecall }: JobToolOptions): Tool[] {
  const Start = z.strictObject({ cmd: Cmd, cwd: Cwd });
  const recall = z.boolean().optional().describe('Be told when it finishes, with its output, without polling');
  const run = defineTool<z.infer<typeof Start> & { recall?: boolean }>({
    name: 'run_background_job',
    description: 'Start a long command, such as a server, and get its job id at once. $PORT is yours to listen on.',
    parameters: onRecall ? Start.extend({ recall }) : Start,
    async run({ cmd, cwd, recall }, call) {
      const id = nameOfCall('job', call.id);
      if (recall) onRecall?.(id);
      const job = await (await sandbox()).start({ id, command: cmd, cwd, env });
      return { text: job.ending === 'lost' ? describeJob(job) : `Started ${id}`, failed: job.ending === 'lost' };
    },
  });
  const list = defineTool({
    name: 'list_background_jobs',
    description: 'List the background jobs with status, runtime and command.',
    parameters: z.strictObject({}),
    readOnly: true,
    async run() {
      const jobs = await (await sandbox()).list();
      const shown = jobs.filter((job, index) => !job.ending || index >= jobs.length - MAX_LISTED).map(describeJob);
      if (shown.length < jobs.length) shown.unshift(`[${jobs.length - shown.length} earlier jobs have ended]`);
      return { text: shown.join('\n') || 'No background jobs.' };
    },
  });
  const view = defineTool({
    name: 'view_background_job',
    description: "Show a job's status and output: its head and tail, or the part that you ask for.",
    parameters: z.strictObject({ ...JobId, ...ExcerptShape }),
    readOnly: true,
    waits: true,
    run: async ({ job_id, ...excerpt }) => report(await (await sandbox()).view(own(job_id), excerpt)),
  });
  const stop = defineTool({
    name: 'stop_background_job',
    description: 'End a job and every process that it started.',
    parameters: z.strictObject(JobId),
    async run({ job_id }) {
      const job = await (await sandbox()).stop(own(job_id));
      return { text: `${describeJob(job)}\nNo process of it is left.`, reported: job.id };
    },
  });
  const wait = defineTool({
    name: 'wait_background_job',
    description:
      'Wait until a job ends, or until it is ready: prints pattern, or listens on port. It goes on after a timeout.',
    parameters: z.strictObject({
      ...JobId,
      timeout: Timeout.describe(`Seconds; default ${DEFAULT_WAIT_SECONDS}`),
      pattern: z.string().min(1).optional().describe('A regular expression for a line of output'),
      port: z.union([z.int().min(1).max(65_535), z.literal('$PORT')]).optional(),
    }),
    waits: true,
    async run({ job_id, timeout, pattern, port }, { signal }) {
      const timeoutMs = (timeout || DEFAULT_WAIT_SECONDS) * 1000;
      // The toolset may give its jobs a $PORT other than the sandbox's.
      const wanted = (port === '$PORT' && Number(env.PORT)) || port;
      const result = await (await sandbox()).wait(own(job_id), { timeoutMs, pattern, port: wanted, signal });
      return report(result, waitNotice(result, pattern !== undefined || port !== undefined));
    },
  });
  return [run, list, view, stop, wait];
}

/** Keeps the model from Septet's services and from shell commands, which share the supervisor. */
function own(id: string): string {
  if (!id.startsWith('job_'))
    throw new ToolError(`There is no job ${clip(id, 40, { counted: true })}. list_background_jobs shows the ids.`);
  return id;
}

function waitNotice({ outcome }: WaitResult, forReadiness: boolean): string | undefined {
  if (outcome === 'timeout') return 'The wait timed out, and the job goes on.';
  if (forReadiness) return outcome === 'ready' ? 'It is ready.' : 'It ended before it was ready.';
  return undefined;
}

function describeJob({ id, status, ending, exitCode, durationMs, command }: Job): string {
  const code = exitCode === null ? '' : `, exit code ${exitCode}`;
  const line = `${id}: ${status}${code}, ${(durationMs / 1000).toFixed(1)} s: ${clip(command.replace(/\s+/g, ' '), 200, { counted: true })}`;
  return ending === 'lost' ? `${line}\n${CUT_OFF}` : line;
}

export function report(job: JobView, notice?: string): ToolResult {
  const lines = [notice, describeJob(job), job.output.trimEnd() || '[no output]'];
  return { text: lines.filter(Boolean).join('\n'), reported: job.ending && job.id };
}
