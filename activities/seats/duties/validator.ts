import { z } from 'zod';
import { testsCited } from '../../../domain/gate/tests';
import type { Validation } from '../../../domain/run/journal';
import type { Criterion } from '../../../domain/run/plan';
import type { RunRecord } from '../../../domain/run/record';
import { code, inline, item } from '../../../domain/text/markdown';
import { findingLine, section } from '../brief';
import { endingTool, refuseIfAny, submitted } from '../calls';
import type { Duty, JudgeContext, Section } from '../duty';
import { checkEvidence, Claim } from './evidence';
import { gather, KEPT } from './forms';
import { findTestsTool, listTests } from './test-list';
import { Trials, type Before } from './trials';
import { weigh } from './weighing';

const MAX_LISTED_TESTS = 200;

const BEFORE: Record<Before, string> = {
  failed: 'These fail an assertion on the source as it was before this change:',
  unclear:
    'These get to no assertion on that source. Those that you cite will be tried on a wrong version of the code, which the Breaker makes:',
  passed: 'These pass on that source too, so they can only show that behaviour is kept:',
};

export function validator(context: JudgeContext): Duty {
  const { assignment, record } = context;
  const { id, commit, stage } = assignment;
  const criteria = record.planning.criteriaOf(stage);
  const trials = new Trials(context);
  const gathered = gather<Claim>('An entry', criteria);
  const checked = new Map<Claim, Validation | { problems: string[] }>();
  const check = async (claim: Claim, name: string): Promise<Validation | { problems: string[] }> => {
    const { evidence, problems } = await checkEvidence(context, { claim, passed: await trials.passed(), name });
    const criterion = criteria.find((one) => one.id === claim.id)!;
    return problems.length > 0 ? { problems } : weigh(context, trials, { criterion, claim, evidence });
  };

  return {
    title: `Find evidence for stage ${stage}`,
    phase: 'validate',
    prompt: 'validator',
    checkout: { name: id, commit, access: 'write' },
    async brief() {
      const { added, before } = await trials.newTests();
      const older = (await trials.passed()).length - added.length;
      const lists = Object.entries(before ? BEFORE : { any: '' }).flatMap(([result, intro]) => {
        const list = listTests(
          added.filter((test) => !before || before.get(test.id) === result),
          MAX_LISTED_TESTS,
        );
        return list ? [intro, list] : [];
      });
      return [
        section('New tests that passed in the gate', ...lists),
        older > 0 && `${older} older tests passed too. Look one up with find_tests if you need it.`,
        reportedBugs(record),
        section('The criteria to prove', criteria.map((criterion) => criterionText(criterion, record)).join('\n')),
      ];
    },
    tools: () => [
      findTestsTool('the tests that passed in the gate', () => trials.passed()),
      endingTool({
        name: 'submit_evidence',
        description: 'Gives, for every criterion, either evidence or what is missing.',
        form: z.object({ criteria: z.array(Claim) }),
        async conclude(form, { id: callId }) {
          const passed = await trials.passed();
          const validations: Validation[] = [];
          const problems: string[] = [];
          for (const [index, claim] of gathered(form.criteria).entries()) {
            const result = checked.get(claim) ?? (await check(claim, `${id}.${callId}.${index}`));
            checked.set(claim, result);
            if ('id' in result) validations.push(result);
            else problems.push(...result.problems.map((problem) => `${claim.id}: ${problem}`));
          }
          refuseIfAny(problems.length > 0 ? [...problems, KEPT] : []);
          const cited = validations
            .flatMap(({ evidence }) => evidence)
            .flatMap((one) => (one.kind === 'test' ? testsCited(one.test, passed) : []));
          return submitted({ type: 'validated', commit, criteria: validations, tests: [...new Set(cited)] });
        },
      }),
    ],
  };
}

function reportedBugs({ findings }: RunRecord): Section {
  const lines = [...findings.having('reported'), ...findings.having('accepted')].map(findingLine).join('\n');
  const rule = 'They go in the report. One counts against a criterion only if it breaks that criterion as written.';
  return lines && section('Known bugs that need no fix', rule, lines);
}

function criterionText({ id, text, tests, unchanged }: Criterion, { stages }: RunRecord): string {
  const { evidence = [], missing } = stages.validations.get(id) ?? {};
  const cited = evidence.flatMap((one) => (one.kind === 'test' ? one.test : []));
  return item(`${id}: ${text}`, [
    unchanged && 'It keeps behaviour as it is, so an older test can prove it.',
    ...tests.map((test) => `must pass: ${code(test)}`),
    cited.length > 0 && `Cited on an earlier commit; cite again what still proves it: ${cited.map(code).join(', ')}`,
    missing && `Missing on an earlier commit: ${inline(missing)}`,
  ]);
}
