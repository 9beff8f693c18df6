import { posix } from 'node:path';
import { z } from 'zod';
import { ToolError } from '../../../domain/errors';
import { nameOf } from '../../../domain/review/strength';
import type { WrongVersion } from '../../../domain/review/types';
import type { RaisedFinding, Validation } from '../../../domain/run/journal';
import type { Criterion } from '../../../domain/run/plan';
import { block, code, inline, item } from '../../../domain/text/markdown';
import { clip } from '../../../domain/text/text';
import { section } from '../brief';
import { endingTool, refuseIfAny, submitted } from '../calls';
import { changesSince } from '../changed-files';
import type { Duty, JudgeContext } from '../duty';
import { gather, KEPT, Text } from './forms';
import { Trials } from './trials';

const Edit = z.object({
  path: z.string().min(1),
  old_text: z.string().min(1).max(5000).describe('Text that the file holds exactly once.'),
  new_text: z.string().max(5000),
});

const Version = z.object({
  id: z.string().describe("The criterion's id."),
  what: Text.describe('What this version does wrong, with an input that shows it. With no edits: why there is none.'),
  edits: z.array(Edit).max(5).default([]),
  mayThrow: z
    .boolean()
    .optional()
    .describe(
      'Only if the criterion is just that something does not throw, or the error is a check that the test makes.',
    ),
});
type Version = z.infer<typeof Version>;

/** For criteria whose evidence the earlier source could not put to the test. */
export function wrongVersions(context: JudgeContext): Duty {
  const { assignment, record, area } = context;
  const { id, commit, stage, round } = assignment;
  const due = record.planning.criteriaOf(stage).flatMap((criterion) => {
    const validation = record.stages.validations.get(criterion.id);
    return validation?.untried ? { ...criterion, ...validation } : [];
  });
  const trials = new Trials(context);
  const gathered = gather<Version>('A version', due);
  const caught = new Map<Version, string[]>();

  return {
    title: `Try wrong versions against ${due.map((criterion) => criterion.id).join(', ')}`,
    phase: 'validate',
    prompt: 'breaker-wrong-version',
    checkout: { name: id, commit, access: 'write', built: true },
    brief: async () => [
      section(
        'What this run has changed',
        await changesSince(area.repository, record.work.reviewed ?? area.base, commit),
      ),
      section('The criteria to break', due.map(criterionText).join('\n')),
    ],
    tools: () => [
      endingTool({
        name: 'submit_wrong_versions',
        description: 'Gives one wrong version of the code for every criterion. The program runs its evidence on that.',
        form: z.object({ versions: z.array(Version) }),
        async conclude(form) {
          const problems: string[] = [];
          const versions: { id: string; wrong: WrongVersion }[] = [];
          const findings: RaisedFinding[] = [];
          for (const version of gathered(form.versions)) {
            const { id: criterionId, what, mayThrow } = version;
            const criterion = due.find((one) => one.id === criterionId)!;
            const edits = version.edits.map((edit) => ({ ...edit, path: posix.normalize(edit.path) }));
            try {
              if (!caught.has(version))
                caught.set(
                  version,
                  edits.length > 0 ? await trials.catching({ edits, mayThrow }, criterion.evidence) : [],
                );
            } catch (error) {
              if (!(error instanceof ToolError)) throw error;
              problems.push(`${criterionId}: ${error.message}`);
              continue;
            }
            const wrong: WrongVersion = { what, edits, mayThrow, commit, caughtBy: caught.get(version)! };
            versions.push({ id: criterionId, wrong });
            if (edits.length === 0 || wrong.caughtBy.length > 0) continue;
            wrong.finding = `F${record.findings.all.length + findings.length + 1}`;
            findings.push({ ...findingOf(criterion, wrong), id: wrong.finding, stage, round, commit });
          }
          refuseIfAny(problems.length > 0 ? [...problems, KEPT] : []);
          return submitted({ type: 'wrong-versions', versions, findings });
        },
      }),
    ],
  };
}

function criterionText({ id, text, evidence }: Criterion & Validation): string {
  return item(
    `${id}: ${inline(text)}`,
    evidence.map((one) => one.kind !== 'lines' && `${one.kind}: ${code(nameOf(one))}`),
  );
}

export function editsText({ edits }: WrongVersion): string {
  const marked = (mark: string, text: string): string => text.replace(/\n$/, '').replace(/^/gm, mark);
  const parts = edits.map(({ path, old_text, new_text }) => [
    `@@ ${path}`,
    marked('-', old_text),
    marked('+', new_text),
  ]);
  return block(parts.flat().join('\n'), 'diff');
}

function findingOf(
  { id, text, evidence }: Criterion & Validation,
  wrong: WrongVersion,
): Omit<RaisedFinding, 'id' | 'stage' | 'round' | 'commit'> {
  const cited = evidence.flatMap((one) => (one.kind === 'lines' ? [] : code(nameOf(one))));
  return {
    ...{ criterion: id, severity: 'major', older: false, touched: true, place: wrong.edits[0]!.path },
    title: clip(`The tests of ${id} pass on a wrong version: ${wrong.what.split('\n')[0]}`, 200),
    detail: [
      `${id} says: ${text}`,
      `The program made this change to the code, and ${cited.join(', ')} still passed. ${wrong.what}`,
      editsText(wrong),
      'The fault is in the tests, and is real if that change breaks the criterion as it is written. It is fixed once a ' +
        'test fails on that change. Keep the names of the tests.',
    ].join('\n\n'),
  };
}
