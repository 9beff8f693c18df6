import type { DutyAssignment } from '../activities';
import { greenBuild, type GreenBuild } from '../domain/gate/green-build';
import type { Trigger } from '../domain/run/assignment';
import type { Progress } from '../domain/run/progress';
import { answerPasses } from './answer';
import { AssignedSeat } from './assigned-seat';
import type { Run } from './steps';

export const DUTIES = {
  breaker: 'break',
  skeptic: 'doubt',
  reviewer: 'fix-plan',
  curator: 'curate',
  validator: 'validate',
} as const;
type Judge = keyof typeof DUTIES;
type JudgeDuty = (typeof DUTIES)[Judge] | 'wrong-version';
type Judging = Extract<DutyAssignment, { duty: JudgeDuty }>;

/** A round of review. It can be made only from a green build, so no judge is ever shown a red one. */
interface Round {
  run: Run;
  stage: number;
  round: number;
  build: GreenBuild;
  /** Where the run stood when the gate had passed. */
  start: Progress;
}

/**
 * Code works until the gate is green. The judges review that commit, and then the Validator looks for evidence of the
 * criteria. Whatever either leaves to mend starts another round, as do words of the person's that Code has not answered.
 * The first round may have begun already: what is done of it is passed over.
 */
export async function buildStage(run: Run, stage: number, firstRound: number): Promise<void> {
  for (let number = firstRound; ; number++) {
    const round = await getToGreen(run, stage, number);
    const { nothingToJudge, handOff } = round.start;
    if (!nothingToJudge && !handOff?.passedReview && !(await passesReview(round))) continue;
    if (round.start.criteria > 0 && !(await passesValidation(round))) continue;
    if (await run.passStage(stage, round.build)) return;
  }
}

/** With no judge, a stage takes a further round only to answer the person. */
export async function buildAlone(run: Run, stage: number, round: number): Promise<void> {
  while (!(await run.passStage(stage, (await getToGreen(run, stage, round)).build))) round++;
}

/** Code begins the first stage. True if it answers the task in place of handing off, and that answer passes. */
export async function codeAnswers(run: Run): Promise<boolean> {
  const { gateProposed, handOff, answer } = await run.progress();
  if (gateProposed) await run.ask({ kind: 'gate' });
  if (handOff) return false;
  const code = codeAt(run, 1, 1);
  if (!answer) await code.submission();
  return answerPasses(run, code);
}

function codeAt(run: Run, stage: number, round: number): AssignedSeat {
  const id = `s${stage}.r${round}.code`;
  return new AssignedSeat(run, { id, seat: 'code', duty: 'code', stage, round, solo: run.input.solo }, (agents, turn) =>
    runAgents(run, { stage, parent: id, turn }, agents),
  );
}

/** Code works until the gate, run by the program on the very commit that Code handed off, is green. */
export async function getToGreen(run: Run, stage: number, round: number): Promise<Round> {
  const code = codeAt(run, stage, round);
  for (;;) {
    const start = await run.progress();
    const { gateProposed, handOff, answers, messages, attempts, limits } = start;
    if (gateProposed) await run.ask({ kind: 'gate' });
    else if (!handOff || (handOff.stage - stage || handOff.round - round) < 0) await code.submission();
    // The commit itself may be what parks the gate, as with a test that takes all memory. Only Code can mend that.
    else if (!handOff.verdict && answers.parked && messages.unanswered > 0) await code.submission('told');
    else if (!handOff.verdict) {
      const ran = await run.tryActivity('Gate', (host, call) =>
        host.gate(call, { stage, round, commit: handOff.commit }),
      );
      if (ran?.result === 'unprotected') await run.ask({ kind: 'setup' });
    } else {
      const build = greenBuild(handOff.commit, handOff.verdict);
      if (build && start.judges !== 'outgrown') return { run, stage, round, build, start };
      if (build) await run.ask({ kind: 'size' });
      // A red that only concerns protected tests goes to the person. After an excuse the gate judges again.
      else if (handOff.verdict.excusable && answers.tests !== 'reply') await run.ask({ kind: 'tests' });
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
  const agents = names.map(
    (agent) =>
      new AssignedSeat(run, { id: `${parent}.${turn}.${agent}`, seat: 'code', duty: 'agent', stage, parent, agent }),
  );
  await Promise.all(agents.map((agent) => agent.submission()));
  return 'agents-done';
}

/** Meanwhile the program tries the new tests on the earlier source, for the Validator. */
async function passesReview(round: Round): Promise<boolean> {
  const review = async (): Promise<boolean> => {
    const [findings, notes] = await Promise.all([lookForBugs(round), readAgainstTask(round)]);
    return findings.confirmed + notes.open === 0 || accepted(round, 'review');
  };
  if (round.start.criteria === 0) return review();
  return round.run.beside(
    'Try the new tests',
    (host, call) => host.tryNewTests(call, assignmentOf(round, 'validator')),
    review,
  );
}

/** The Breaker attacks each commit once, its findings are ruled on, and the Reviewer plans what is confirmed. */
async function lookForBugs(round: Round): Promise<Progress['findings']> {
  let now = round.start;
  if (!now.handOff?.reviewedBefore || now.findings.answered > 0) now = await judge(round, 'breaker');
  const { findings } = await ruleOnFindings(round, now);
  if (findings.confirmed > 0) await judge(round, 'reviewer');
  return findings;
}

/** The Skeptic rules on what is open, and the person settles what is then held. */
async function ruleOnFindings(round: Round, before: Progress, part?: string): Promise<Progress> {
  let now = before.findings.open > 0 ? await judge(round, 'skeptic', part) : before;
  while (now.findings.held > 0) now = await round.run.decide({ kind: 'findings' });
  return now;
}

/** The Curator reads each commit once, in a quick review only to rule on answers. The person settles held notes. */
async function readAgainstTask(round: Round): Promise<Progress['notes']> {
  let { notes } = round.start;
  const isDue = round.start.judges === 'all' && !round.start.handOff?.reviewedBefore;
  if (isDue || notes.answered > 0) ({ notes } = await judge(round, 'curator'));
  if (notes.held > 0) ({ notes } = await round.run.decide({ kind: 'notes' }));
  return notes;
}

async function passesValidation(round: Round): Promise<boolean> {
  // A commit that was found wanting is not validated again: Code, by handing it back, disputes the verdict.
  const disputed = round.start.handOff?.validatedBefore;
  const { missingCriteria, owesAnswers } = disputed ? await round.run.progress() : await judge(round, 'validator');
  const isAccepted = round.start.answers['criteria-limit'] === 'accept';
  if (missingCriteria > 0 && !isAccepted && (owesAnswers || !(await accepted(round, 'criteria', disputed))))
    return false;
  return catchesWrongVersions(round);
}

/** Evidence that the earlier source could not test meets a wrong version of the code. One that it lets pass is a finding. */
async function catchesWrongVersions(round: Round): Promise<boolean> {
  let now = await round.run.progress();
  if (now.untriedCriteria > 0) now = await judge(round, 'breaker', 'wrong.', 'wrong-version');
  now = await ruleOnFindings(round, now, 'wrong.');
  if (now.findings.confirmed > 0 && now.rounds >= now.limits.reviewRounds)
    now = await round.run.decide({ kind: 'limit', limit: 'review' });
  return now.findings.confirmed === 0;
}

/** Whether the person accepts the commit with what it lacks. They are asked once: in a dispute, or at the last round. */
async function accepted({ run, start }: Round, limit: 'review' | 'criteria', disputed = false): Promise<boolean> {
  const due = !start.answers[`${limit}-limit`] && (disputed || start.rounds >= start.limits.reviewRounds);
  const { answers } = due ? await run.decide({ kind: 'limit', limit }) : start;
  return answers[`${limit}-limit`] === 'accept';
}

/** Returns what the judge has left. */
async function judge(round: Round, seat: Judge, part?: string, duty?: JudgeDuty): Promise<Progress> {
  await new AssignedSeat(round.run, assignmentOf(round, seat, part, duty)).submission();
  return round.run.progress();
}

/** An assignment's id says its place in the round, so asking again repeats nothing. */
function assignmentOf({ stage, round, build }: Round, seat: Judge, part = '', duty: JudgeDuty = DUTIES[seat]): Judging {
  return { id: `s${stage}.r${round}.${part}${seat}`, seat, duty, stage, round, commit: build.commit };
}
