import { greenBuild, type GreenBuild } from '../domain/gate/green-build';
import type { Seat } from '../domain/models/seats';
import type { Decision } from '../domain/questions/questions';
import type { DutyName, Trigger } from '../domain/run/assignment';
import { AssignedSeat } from './assigned-seat';
import type { Run } from './steps';

/** A review round. It can be made only from a green build, so no judge is ever shown a red one. */
interface Round {
  run: Run;
  stage: number;
  round: number;
  build: GreenBuild;
}

/** Builds and reviews a stage until it passes. `round` may have begun already: what is done of it is passed over. */
export async function buildStage(run: Run, stage: number, round: number): Promise<void> {
  for (; ; round++) {
    const build = await getToGreen(run, stage, round);
    const review: Round = { run, stage, round, build };
    await Promise.all([challenge(review), curate(review)]);

    const { findings, notes, rounds, limits, handOff } = await run.progress();
    const atLimit = rounds >= limits.reviewRounds;
    if (findings.confirmed + notes.open > 0 && !(await accepted(run, 'review', atLimit))) continue;

    // A commit that was found wanting is not validated again: Code, by handing it back, disputes the verdict.
    const disputed = handOff?.validatedBefore === true;
    if (!disputed) await judge(review, 'validator', 'validate');
    const { missingCriteria, owesAnswers } = await run.progress();
    if (owesAnswers) continue;
    if (missingCriteria > 0 && !(await accepted(run, 'criteria', disputed || atLimit))) continue;
    if (await run.passStage(stage, build)) return;
  }
}

/** Whether the person accepts the round's commit with what it lacks. They are asked once, and only when that is `due`. */
async function accepted(run: Run, limit: 'review' | 'criteria', due: boolean): Promise<boolean> {
  const answer = async (): Promise<Decision | undefined> => (await run.progress()).answers[`${limit}-limit`];
  if (due && !(await answer())) await run.ask({ kind: 'limit', limit });
  return (await answer()) === 'accept';
}

/** Code works until the gate, run by the program on the very commit that Code handed off, is green. */
export async function getToGreen(run: Run, stage: number, round: number): Promise<GreenBuild> {
  const id = `s${stage}.r${round}.code`;
  const code = new AssignedSeat(
    run,
    { id, seat: 'code', duty: 'code', stage, round, solo: run.input.solo },
    (agents, turn) => runAgents(run, { stage, parent: id, turn }, agents),
  );
  for (;;) {
    const { gateProposed, handOff, answers, messages, attempts, limits } = await run.progress();
    if (gateProposed) await run.ask({ kind: 'gate' });
    else if (!handOff || (handOff.stage - stage || handOff.round - round) < 0) await code.submission();
    // The commit itself may be what parks the gate, as with a test that takes all memory. Only Code can mend that.
    else if (!handOff.verdict && answers.parked && messages.unanswered > 0) await code.submission('told');
    else if (!handOff.verdict) {
      const ran = await run.tryActivity('Gate', (host, call) =>
        host.gate(call, { stage, round, commit: handOff.commit }),
      );
      if (ran && (await run.progress()).needsConsent) await run.ask({ kind: 'setup' });
    } else {
      const build = greenBuild(handOff.commit, handOff.verdict);
      if (build) return build;
      // A red that only concerns protected tests goes to the person. After an excuse the gate judges again.
      if (handOff.verdict.excusable && answers.tests !== 'reply') await run.ask({ kind: 'tests' });
      else if (attempts >= limits.gateAttempts) await run.ask({ kind: 'limit', limit: 'gate' });
      else await code.submission('red');
    }
  }
}

async function runAgents(
  run: Run,
  code: { stage: number; parent: string; turn: number },
  names: string[],
): Promise<Trigger> {
  const { stage, parent, turn } = code;
  await Promise.all(
    names.map((agent) =>
      new AssignedSeat(run, {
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
async function challenge(review: Round): Promise<void> {
  const { run } = review;
  const { handOff, findings } = await run.progress();
  if (!handOff?.reviewedBefore || findings.answered > 0) await judge(review, 'breaker', 'break');
  if ((await run.progress()).findings.open > 0) await judge(review, 'skeptic', 'doubt');
  if ((await run.progress()).findings.confirmed > 0) await judge(review, 'reviewer', 'fix-plan');
}

async function curate(review: Round): Promise<void> {
  const { run } = review;
  const { handOff, notes } = await run.progress();
  if (!handOff?.reviewedBefore || notes.answered > 0) await judge(review, 'curator', 'curate');
  if ((await run.progress()).notes.held > 0) await run.ask({ kind: 'notes' });
}

/** Each judge has one assignment in a round, so asking for it again repeats nothing. */
async function judge(
  { run, stage, round, build }: Round,
  seat: Seat,
  duty: Extract<DutyName, 'break' | 'doubt' | 'fix-plan' | 'curate' | 'validate'>,
): Promise<void> {
  await new AssignedSeat(run, {
    id: `s${stage}.r${round}.${seat}`,
    seat,
    duty,
    stage,
    round,
    commit: build.commit,
  }).submission();
}
