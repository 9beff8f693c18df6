// These load their code when they are used: the configuration's schema would slow every command that only reads.
import { isWebAddress } from '../../domain/review/subject';
import type { ContinueOptions, PullRequestOptions, ReviewOptions, StartOptions } from '../types';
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
      quick: z.boolean().optional(),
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

  review: operation({
    route: 'POST /reviews',
    who: 'member',
    fields: (z) => ({
      target: z.string().min(1).optional(),
      repo: z.string().min(1).optional(),
      base: z.string().min(1).optional(),
      withChanges: z.boolean().optional(),
      description: z.string().optional(),
      authorLabs: z.array(z.string()).optional(),
      excuse: z.array(z.string().min(1)).optional(),
      post: z.boolean().optional(),
    }),
    sends: 'created',
    perform: async (connections, options: ReviewOptions) =>
      (await import('../review/start')).startReview(connections, options),
    async fromAfar(options, send) {
      if (isWebAddress(options.target)) return send({ ...options, repo: undefined });
      const { asPushed } = await import('../pushed');
      const { repo, from, dirty } = await asPushed({ ...options, from: options.target });
      // On the server a name such as HEAD~2 would mean another commit.
      const base = options.base === undefined ? undefined : await asPushed({ repo: options.repo, from: options.base });
      return { ...(await send({ ...options, repo, target: from, base: base?.startBranch ?? base?.from })), dirty };
    },
  }),

  continue: operation({
    route: 'POST /runs/:run/continue',
    who: 'owner',
    fields: (z) => ({
      text: z.string().optional(),
      quick: z.boolean().optional(),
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
    fields: (z) => ({
      draft: z.boolean().optional(),
      follow: z.boolean().optional(),
      base: z.string().optional(),
      branch: z.string().optional(),
    }),
    perform: async (connections, { run, ...options }: OnRun<PullRequestOptions>) =>
      (await import('../pull-request')).openPullRequest(connections, run, options),
  }),
};
