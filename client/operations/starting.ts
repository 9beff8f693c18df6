// These load their code when they are used: the configuration's schema would slow every command that only reads.
import type { ContinueOptions, PullRequestOptions, StartOptions } from '../types';
import { operation, type OnRun } from './operation';

export const STARTING = {
  start: operation({
    route: 'POST /runs',
    who: 'member',
    fields: (z) => ({
      task: z.string(),
      repo: z.string().min(1),
      from: z.string().min(1).optional(),
      startBranch: z.string().startsWith('refs/heads/').max(1000).optional(),
      approvePlan: z.boolean().optional(),
      withChanges: z.boolean().optional(),
    }),
    takesImages: true,
    sends: 'created',
    perform: async (connections, options: StartOptions & { startBranch?: string }) =>
      (await import('../start')).startRun(connections, options),
    async fromAfar(options, send) {
      const { dirty, ...pushed } = await (await import('../pushed')).asPushed(options);
      return { ...(await send({ ...options, ...pushed })), dirty };
    },
  }),

  continue: operation({
    route: 'POST /runs/:run/continue',
    who: 'owner',
    fields: (z) => ({
      text: z.string().optional(),
      catchUp: z.union([z.boolean(), z.string().min(1)]).optional(),
      from: z.string().min(1).optional(),
      approvePlan: z.boolean().optional(),
    }),
    takesImages: true,
    sends: 'created',
    perform: async (connections, { run, ...options }: OnRun<ContinueOptions>) =>
      (await import('../continue')).continueRun(connections, run, options),
  }),

  pullRequest: operation({
    route: 'POST /runs/:run/pr',
    who: 'owner',
    fields: (z) => ({ draft: z.boolean().optional(), base: z.string().optional(), branch: z.string().optional() }),
    perform: async (connections, { run, ...options }: OnRun<PullRequestOptions>) =>
      (await import('../pull-request')).openPullRequest(connections, run, options),
  }),
};
