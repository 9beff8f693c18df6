import { z } from 'zod';
import type { TestResult } from '../../../domain/gate/gate';
import type { Validation } from '../../../domain/run/journal';
import type { Criterion } from '../../../domain/run/plan';
import type { RunRecord } from '../../../domain/run/record';
import { block, code, inline, item } from '../../../domain/text/markdown';
import { capped } from '../../../domain/text/text';
import { defineTool } from '../../../lib/tools/types';
import { findingLine, section } from '../brief';
import { coverage, endingTool, refuseIfAny, submitted } from '../calls';
import type { Duty, JudgeContext, Section } from '../duty';
import { checkEvidence, Claim } from './evidence';

const MAX_LISTED_TESTS = 200;

export function validator(context: JudgeContext): Duty {
  const { assignment, record } = context;
  const { id, commit, stage } = assignment;
  const criteria = record.planning.criteriaOf(stage);
  const passedTests = async (): Promise<TestResult[]> => {
    const { tests, perTest } = await context.observation(record.gates.last?.observation ?? '');
    return perTest ? tests.filter(({ status }) => status === 'passed') : [];
  };

  return {
    title: `Find evidence for stage ${stage}`,
    phase: 'validate',
    prompt: 'validator',
    checkout: { name: id, commit, access: 'write' },
    async brief() {
      const old = new Set((await context.baseTests()).map((test) => test.id));
      const passed = await passedTests();
      return [
        section('New tests that passed in the gate', listed(passed.filter((test) => !old.has(test.id)))),
        section('Older tests that passed in the gate', listed(passed.filter((test) => old.has(test.id)))),
        reportedBugs(record),
        section('The criteria to prove', criteria.map((criterion) => criterionText(criterion, record)).join('\n')),
      ];
    },
    tools: () => [
      defineTool({
        name: 'find_tests',
        description: 'Lists the tests that passed in the gate and have this text in their id.',
        parameters: z.object({ text: z.string() }),
        readOnly: true,
        async run({ text }) {
          const found = (await passedTests()).filter((test) => test.id.toLowerCase().includes(text.toLowerCase()));
          return { text: listed(found) ?? 'None.' };
        },
      }),
      endingTool({
        name: 'submit_evidence',
        description: 'Gives, for every criterion, either evidence or what is missing.',
        form: z.object({ criteria: z.array(Claim) }),
        async conclude({ criteria: claims }, { id: callId }) {
          refuseIfAny(coverage('An entry', criteria, claims));
          const passed = await passedTests();
          const validations: Validation[] = [];
          const problems: string[] = [];
          for (const [index, claim] of claims.entries()) {
            const checked = await checkEvidence(context, { claim, passed, name: `${id}.${callId}.${index}` });
            validations.push({ id: claim.id, evidence: checked.evidence, missing: claim.missing });
            problems.push(...checked.problems.map((problem) => `${claim.id}: ${problem}`));
          }
          refuseIfAny(problems);
          const cited = new Set(
            validations.flatMap(({ evidence }) => evidence.map((one) => one.kind === 'test' && one.test)),
          );
          const tests = passed.filter((test) => cited.has(test.id));
          return submitted({ type: 'validated', commit, criteria: validations, tests });
        },
      }),
    ],
  };
}

function reportedBugs({ findings }: RunRecord): Section {
  const lines = findings.having('reported').map(findingLine).join('\n');
  const rule = 'They go in the report. One counts against a criterion only if it breaks that criterion as written.';
  return lines && section('Known bugs that need no fix', rule, lines);
}

function criterionText({ id, text, tests }: Criterion, { stages }: RunRecord): string {
  const { evidence = [], missing } = stages.validations.get(id) ?? {};
  const cited = evidence.flatMap((one) => (one.kind === 'test' ? one.test : []));
  return item(`${id}: ${text}`, [
    ...tests.map((test) => `must pass: ${code(test)}`),
    cited.length > 0 && `Cited on an earlier commit; cite again what still proves it: ${cited.map(code).join(', ')}`,
    missing && `Missing on an earlier commit: ${inline(missing)}`,
  ]);
}

function listed(tests: TestResult[]): string | undefined {
  if (tests.length === 0) return undefined;
  const ids = tests.map(({ id }) => id);
  return block(capped(ids, MAX_LISTED_TESTS, (more) => `There are ${more} more: use find_tests.`).join('\n'));
}
