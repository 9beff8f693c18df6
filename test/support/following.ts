// A repository on a forge, with a home, a worker and a scripted team of its own.
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import type { FollowingView } from '../../domain/pull-request/view';
import type { TestForge } from './forges';
import { GATE } from './midway';
import { makeRepo, writeFiles, type Files } from './repo';
import { waiting } from './runs';
import type { TestStack } from './stack';
import { type Asked, buildPart, type Call, handOff, messagesIn, PROJECT, type Reply, startTeam } from './team';

export type Step = Call[] | ((asked: Asked) => Reply | Promise<Reply>);

/** Hands off with an answer to each open message, in their order. */
export function answering(...answers: [outcome: string | undefined, text: string][]): Step {
  return (asked) =>
    handOff(asked, {
      answers: messagesIn(asked).map((id, at) => ({ id, outcome: answers[at]![0], answer: answers[at]![1] })),
    });
}

export async function hostProject(stack: TestStack, forge: TestForge, follow: object, variables: object = {}) {
  const dir = dirname(stack.home.dir);
  /** Code's next replies. With none left it hands off. */
  const steps: Step[] = [buildPart(1)];
  const team = await startTeam({
    code(asked) {
      const step = steps.shift() ?? [handOff(asked)];
      return typeof step === 'function' ? step(asked) : step;
    },
  });
  const repo = makeRepo({ 'sum.js': PROJECT['sum.js'], 'sum.test.js': PROJECT['sum.test.js'] }, join(dir, 'repo'));
  const pages = await forge.host(repo);
  const config = { ...team.config, ...forge.config, gate: GATE, follow };
  writeFiles(stack.home.dir, { 'config.yaml': JSON.stringify(config) });
  const env = { ...stack.env, ...team.env, ...forge.env, ...variables };
  const septet = new Septet({ env });
  const colleague = makeRepo(undefined, join(dir, 'colleague'));
  const url = `${pages.url}.git`;
  return {
    ...{ steps, team, repo, pages, env, septet, colleague },
    tip: async (branch: string) =>
      (await pages.git(colleague, 'ls-remote', url, `refs/heads/${branch}`)).split('\t')[0]!,
    /** As a person would, from a clone of their own. */
    async pushTo(branch: string, files: Files): Promise<string> {
      await pages.git(colleague, 'fetch', '--quiet', url, branch);
      colleague.git('checkout', '--quiet', '--detach', 'FETCH_HEAD');
      const commit = colleague.commit(files, 'By a colleague');
      await pages.git(colleague, 'push', '--quiet', url, `HEAD:refs/heads/${branch}`);
      return commit;
    },
    /** Fails at once if the following, or one of its follow-ups, asks something. */
    async following(runId: string, holds: (following: FollowingView) => unknown): Promise<FollowingView> {
      const stuck = ({ rounds }: FollowingView) => rounds.find(({ status }) => /waiting|parked/.test(status))?.runId;
      const view = await waiting(septet, runId).until(
        ({ following, question }) => holds(following!) || question || stuck(following!),
      );
      if (holds(view.following!)) return view.following!;
      throw new Error(JSON.stringify((await septet.status(stuck(view.following!) ?? runId)).question));
    },
    close: () => Promise.all([septet.close(), team.provider.close()]),
  };
}
