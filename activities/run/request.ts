import { isAbsolute } from 'node:path';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { ApplicationFailureCategory } from '@temporalio/common';
import { z } from 'zod';
import { messageOf, UsageError } from '../../domain/errors';
import { issueLinkIn } from '../../domain/forge/issue';
import { formTeam } from '../../domain/models/team';
import type { Ending } from '../../domain/run/journal';
import { checkedTask, titleOf } from '../../domain/run/task';
import { loadConfig } from '../../infra/config';
import { inspectSource, isGitUrl, withoutCredentials } from '../../infra/git';
import { branchNamedBy } from '../../infra/history';
import { newRunId } from '../../infra/run-id';
import { workflowVersion } from '../../infra/stack/build';
import { DatabaseDown } from '../../infra/store/database';
import type { NewRun } from '../../infra/store/runs';
import { ensureWorkflow, type Servers } from '../../infra/workflow/ensure';
import { fetchIssue } from '../pull-request/issue';
import type { WorkerServices } from './context';

const Request = z.strictObject({
  task: z.string(),
  repo: z
    .string()
    .refine((repo) => isGitUrl(repo) || isAbsolute(repo), 'expected a git URL or an absolute path')
    .refine((repo) => withoutCredentials(repo) === repo, "give the login to git's credential helper, not in the URL"),
  from: z.string().min(1).optional(),
  approvePlan: z.boolean().optional(),
  quick: z.boolean().optional(),
  owner: z
    .string()
    .regex(/^\P{Cc}{1,200}$/u, 'expected a name')
    .optional(),
});

/** For a run that is started from Temporal. */
export interface RequestActivities {
  newRunId(): Promise<string>;
  startRun(runId: string, input: unknown): Promise<void>;
  /** Fails, and so is retried, until the run has ended. */
  endOfRun(runId: string): Promise<Ending>;
  cancelRun(runId: string): Promise<void>;
}

export function requestActivities(host: WorkerServices): RequestActivities {
  const { store } = host;
  const version = workflowVersion();
  const servers = (): Servers => {
    const { client, info } = Context.current();
    return { store, temporal: client, taskQueue: info.taskQueue, version };
  };
  return {
    newRunId: () => Promise.resolve(newRunId()),

    async startRun(runId, input) {
      if (!(await store.runs.get(runId))) {
        const sender = await starter();
        const run = await runFor(host, input, sender).catch((error: unknown) => {
          throw error instanceof DatabaseDown ? error : ApplicationFailure.nonRetryable(messageOf(error));
        });
        await store.runs.create({ ...run, runId });
      }
      await ensureWorkflow(servers(), runId);
    },

    async endOfRun(runId) {
      const run = await store.runs.get(runId);
      if (!run) throw ApplicationFailure.nonRetryable(`Run ${runId} was removed.`);
      const end = run.endedAt && (await store.record(runId)).end;
      if (end) return { status: end.status, branch: end.branch, commit: end.commit, failure: end.failure };
      const message = `Run ${runId} is ${run.status}.`;
      throw ApplicationFailure.create({ message, type: 'Unfinished', category: ApplicationFailureCategory.BENIGN });
    },

    async cancelRun(runId) {
      const { ended } = await ensureWorkflow(servers(), runId, { cancel: true });
      if (!ended) await servers().temporal.workflow.getHandle(runId).cancel();
    },
  };
}

/** The worker's own configuration holds for it. */
async function runFor(
  { home, env, configFile }: WorkerServices,
  input: unknown,
  sender: string,
): Promise<Omit<NewRun, 'runId'>> {
  const parsed = Request.safeParse(input);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ');
    throw new UsageError(`The input must be {"task": "…", "repo": "…"}. ${faults}.`);
  }
  const { repo, from, approvePlan, quick, owner = sender } = parsed.data;
  const given = checkedTask(parsed.data.task);
  const { source, commit } = await inspectSource(repo, from);
  const config = loadConfig({ file: configFile, home, env });
  formTeam(config, env);
  const link = issueLinkIn(given);
  const task = checkedTask((link && (await fetchIssue(link, config, env))) || given);
  return {
    ...{ task, title: titleOf(task), owner, configFile, host: home.id, limits: config.limits },
    ...{ repo: source, from: commit, startBranch: await branchNamedBy(source, from) },
    options: { kind: quick ? 'quick' : undefined, approvedBy: approvePlan || quick ? sender : undefined },
  };
}

/** Who Temporal says started this workflow. Its CLI's user@host is the name that Septet's own CLI gives that person. */
async function starter(): Promise<string> {
  const { client, info } = Context.current();
  const { workflowId = '', runId } = info.workflowExecution ?? {};
  const { events } = await client.workflow.getHandle(workflowId, runId).fetchHistory();
  const identity = events?.[0]?.workflowExecutionStartedEventAttributes?.identity;
  return identity?.replace(/^temporal-cli:/, '') || 'a Temporal client';
}
