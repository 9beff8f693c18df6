import type { Duty, News } from '../domain/assignment';
import { greenBuild, type GreenBuild } from '../domain/green-build';
import type { Seat } from '../domain/seats';
import { Seated } from './seated';
import type { Run } from './steps';

/** A review round. It can be made only from a green build, so no judge is ever shown a red one. */
interface Round {
  run: Run;
  stage: number;
  round: number;
  build: GreenBuild;
}

export async function buildStage(run: Run, stage: number): Promise<GreenBuild> {
  const attacked = new Set<string>();
  const validated = new Set<string>();
  for (let round = 1, roundsSinceAsked = 1; ; round++, roundsSinceAsked++) {
    const key = `s${stage}.r${round}`;
    const build = await getToGreen(run, stage, round);
    const review: Round = { run, stage, round, build };
    await Promise.all([challenge(review, attacked), curate(review, attacked.has(build.commit))]);
    attacked.add(build.commit);

    const { findings, notes, limits } = await run.standing(key);
    const atLimit = roundsSinceAsked >= limits.reviewRounds;
    if (findings.confirmed + notes.open > 0) {
      if (!atLimit) continue;
      roundsSinceAsked = 0;
      if ((await run.ask(`${key}.review`, { kind: 'limit', limit: 'review' })) !== 'accept') continue;
    }

    // A commit that was found wanting is not validated again: Code, by handing it back, disputes the verdict.
    const disputed = validated.has(build.commit);
    if (!disputed) await judge(review, 'validator', 'validate');
    validated.add(build.commit);
    const { missingCriteria, unheardNotes, stages } = await run.standing(`${key}.validator`);
    // After the last stage there is no next assignment to hear a late note, so Code gets one.
    if (unheardNotes > 0 && stage === stages) continue;
    if (missingCriteria > 0) {
      if (!disputed && !atLimit) continue;
      roundsSinceAsked = 0;
      if ((await run.ask(`${key}.criteria`, { kind: 'limit', limit: 'criteria' })) !== 'accept') continue;
    }
    await run.passStage(stage, build);
    return build;
  }
}

/** Code works until the gate, run by the program on the very commit that Code handed off, is green. */
export async function getToGreen(run: Run, stage: number, round: number): Promise<GreenBuild> {
  const id = `s${stage}.r${round}.code`;
  const code = new Seated(run, { id, seat: 'code', duty: 'code', stage, round, solo: run.input.solo }, (agents, turn) =>
    runAgents(run, { stage, parent: id, turn }, agents),
  );
  for (let attempt = 1, redsSinceAsked = 1; ; attempt++, redsSinceAsked++) {
    const key = `s${stage}.r${round}.gate${attempt}`;
    const { commit = '' } = await code.submission(attempt > 1 ? 'red' : undefined);
    const { gateProposed, limits } = await run.standing(key);
    if (gateProposed) await run.ask(`${key}.commands`, { kind: 'gate' });

    const build = await gate(run, key, { stage, round, commit });
    if (build) return build;
    if (redsSinceAsked >= limits.gateAttempts) {
      await run.ask(`${key}.limit`, { kind: 'limit', limit: 'gate' });
      redsSinceAsked = 0;
    }
  }
}

/** A red that only concerns protected tests goes to the person. An excuse changes the verdict, and runs nothing again. */
async function gate(
  run: Run,
  key: string,
  handOff: { stage: number; round: number; commit: string },
): Promise<GreenBuild | undefined> {
  for (let verdicts = 1; ; verdicts++) {
    const verdict = await run.step(`${key}.${verdicts}`, 'Gate', (host, step) => host.gate(step, handOff));
    if (!verdict.excusable || (await run.ask(`${key}.${verdicts}`, { kind: 'tests' })) === 'reply') {
      return greenBuild(handOff.commit, verdict);
    }
  }
}

async function runAgents(
  run: Run,
  code: { stage: number; parent: string; turn: number },
  names: string[],
): Promise<News> {
  const { stage, parent, turn } = code;
  await Promise.all(
    names.map((agent) =>
      new Seated(run, {
        id: `${parent}.${turn}.${agent}`,
        seat: 'code',
        duty: 'agent',
        stage,
        parent,
        agent,
      }).submission(),
    ),
  );
  return 'agents-done';
}

/** The Breaker attacks each commit once, the Skeptic rules on what is open, and the Reviewer plans what is confirmed. */
async function challenge(review: Round, attacked: ReadonlySet<string>): Promise<void> {
  const { run, stage, round, build } = review;
  const standing = (after: string): ReturnType<Run['standing']> => run.standing(`s${stage}.r${round}.${after}`);
  const isNew = !attacked.has(build.commit);
  if (isNew || (await standing('code')).findings.answered > 0) await judge(review, 'breaker', 'break');
  if ((await standing('breaker')).findings.open === 0) return;
  await judge(review, 'skeptic', 'doubt');
  if ((await standing('skeptic')).findings.confirmed > 0) await judge(review, 'reviewer', 'fix-plan');
}

async function curate(review: Round, seenBefore: boolean): Promise<void> {
  const { run, stage, round } = review;
  const key = `s${stage}.r${round}.notes`;
  if (seenBefore && (await run.standing(`${key}.before`)).notes.answered === 0) return;
  await judge(review, 'curator', 'curate');
  if ((await run.standing(key)).notes.held > 0) await run.ask(key, { kind: 'notes' });
}

async function judge(
  { run, stage, round, build }: Round,
  seat: Seat,
  duty: Extract<Duty, 'break' | 'doubt' | 'fix-plan' | 'curate' | 'validate'>,
): Promise<void> {
  await new Seated(run, {
    id: `s${stage}.r${round}.${seat}`,
    seat,
    duty,
    stage,
    round,
    commit: build.commit,
  }).submission();
}
