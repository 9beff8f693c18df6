// Runs that go on from one another, with a Code that does what the test has lined up for it.
import type { ContinueOptions } from '../../client';
import { due } from './briefs';
import { GATE } from './midway';
import { type Rig, type RunOptions, type TestRun, waiting } from './runs';
import { type Asked, buildPart, call, type Call, handOff, type Reply } from './team';

type Step = Call[] | ((asked: Asked) => Reply | Promise<Reply>);

export interface Line extends TestRun {
  /** Code's next replies. With none left it hands off. */
  steps: Step[];
  goOn(from: string, options: ContinueOptions, ...steps: Step[]): Promise<FollowUp>;
  /** Commits to a branch as a person would, and returns to main. */
  commitOn(branch: string, files: Parameters<TestRun['repo']['commit']>[0]): string;
}

export interface FollowUp extends ReturnType<typeof waiting> {
  runId: string;
  /** The requests since it began. */
  asked(duty?: Asked['duty']): Asked[];
}

export async function startLine(rig: Pick<Rig, 'start'>, first: Step[] = [buildPart(1)], options: RunOptions = {}) {
  const steps = [...first];
  const code = (asked: Asked) => {
    const step = steps.shift() ?? [handOff(asked)];
    return typeof step === 'function' ? step(asked) : step;
  };
  // An earlier run's test proves nothing new, so the Validator cites that of the part which was asked for last.
  let part = '1';
  const validate = (asked: Asked) =>
    call('submit_evidence', { criteria: due(asked).map((id) => ({ id, tests: [`part ${part}`] })) });
  const run = await rig.start({ config: { gate: GATE }, ...options, script: { code, validate, ...options.script } });
  const { septet, team, repo } = run;
  const line: Line = {
    ...run,
    steps,
    async goOn(from, given, ...next) {
      steps.splice(0, Infinity, ...next);
      const before = team.asked.length;
      const { runId } = await septet.continue(from, { approvePlan: true, ...given });
      part = /part (\d)/.exec(given.text ?? '')?.[1] ?? '1';
      const asked = (duty?: string) => team.asked.slice(before).filter((one) => one.duty === (duty ?? one.duty));
      return { runId, asked, ...waiting(septet, runId) };
    },
    commitOn(branch, files) {
      repo.git('switch', '--quiet', branch);
      const commit = repo.commit(files, 'By a person');
      repo.git('switch', '--quiet', 'main');
      return commit;
    },
  };
  return line;
}
