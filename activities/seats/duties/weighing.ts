// What a criterion's evidence is worth, once the program has seen that it exists and passes.
import { ToolError } from '../../../domain/errors';
import { testsCited } from '../../../domain/gate/tests';
import { withStrength } from '../../../domain/review/strength';
import type { Evidence, WrongVersion } from '../../../domain/review/types';
import type { Validation } from '../../../domain/run/journal';
import type { Criterion } from '../../../domain/run/plan';
import type { JudgeContext } from '../duty';
import type { Claim } from './evidence';
import type { Trials } from './trials';
import { editsText } from './wrong-version';

const BETTER = 'Cite better evidence, or give `missing`, with the test that Code must write.';

interface Claimed {
  criterion: Criterion;
  claim: Claim;
  evidence: Evidence[];
}

/** Gives problems, for the Validator to correct, where the evidence is seen not to be able to fail. */
export async function weigh(
  context: JudgeContext,
  trials: Trials,
  { criterion: { id, unchanged }, claim: { missing, heldBefore }, evidence }: Claimed,
): Promise<Validation | { problems: string[] }> {
  const { stages, findings } = context.record;
  const earlier = stages.validations.get(id);
  const { wrong } = earlier ?? {};
  // The refusal is looked for in the transcript, which outlasts a pause or a crash.
  const noLines = `Lines alone no longer prove "${id}".`;
  const refused = earlier?.refused || context.seen().some((text) => text.includes(noLines)) || undefined;
  if (missing || unchanged) return { id, evidence, missing, wrong, refused };

  const before = await trials.before(evidence);
  const failed = [...before].flatMap(([name, result]) => (result === 'failed' ? name : []));
  if (failed.length > 0) return { id, evidence: withStrength(evidence, 'failed-before', failed) };

  const status = findings.find(wrong?.finding ?? '')?.status;
  if (status === 'accepted') return { id, evidence, wrong };
  if (wrong?.edits.length && status !== 'refuted') {
    const caughtBy = await catchingAgain(context, trials, wrong, evidence);
    if (caughtBy?.length) {
      const caught = { ...wrong, caughtBy, commit: context.assignment.commit, finding: undefined };
      return { id, evidence: withStrength(evidence, 'caught-wrong', caughtBy), wrong: caught };
    }
    if (caughtBy)
      return { problems: [`this evidence does not catch this wrong version. ${BETTER}\n${editsText(wrong)}`] };
  }
  if (before.size === 0) {
    const mustRun = refused || Boolean(wrong?.edits.length);
    return mustRun ? { problems: [`it needs a test or a command. ${noLines} ${BETTER}`] } : { id, evidence };
  }
  if (heldBefore || [...before.values()].includes('unclear')) return { id, evidence, untried: true };
  return {
    problems: [
      `${[...before.keys()].map((name) => `"${name}"`).join(', ')} also passes on the source as it was before this ` +
        `change, so it proves nothing new. ${BETTER} ${noLines} ` +
        'If the criterion itself already held then, say so with `heldBefore`.',
    ],
  };
}

/** A version that was tried before needs no Breaker. Undefined if it no longer fits the code. */
async function catchingAgain(
  { area, assignment }: JudgeContext,
  trials: Trials,
  wrong: WrongVersion,
  evidence: Evidence[],
): Promise<string[] | undefined> {
  const changed = new Set(
    (await area.repository.changedFiles(wrong.commit, assignment.commit)).map(({ path }) => path),
  );
  const passed = await trials.passed();
  const isAsItWas = (test: string): boolean => testsCited(test, passed).every(({ file }) => file && !changed.has(file));
  const standing = evidence.flatMap((one) =>
    one.kind === 'test' && wrong.caughtBy.includes(one.test) && isAsItWas(one.test) ? one.test : [],
  );
  if (standing.length > 0) return standing;
  return trials.catching(wrong, evidence).catch((error: unknown) => {
    if (error instanceof ToolError) return undefined;
    throw error;
  });
}
