import { posix } from 'node:path';
import { z } from 'zod';
import type { TrackedFinding } from '../../../domain/review/findings';
import { compareNotes } from '../../../domain/review/notes';
import type { CommandRun, Finding } from '../../../domain/review/types';
import type { RaisedFinding } from '../../../domain/run/journal';
import { joined } from '../../../domain/text/text';
import { commandEnding, entries, findingLine, findingText, section } from '../brief';
import { coverage, endingTool, refuseIfAny, repeated, submitted } from '../calls';
import { NoResult } from '../clean-run';
import type { Duty, JudgeContext } from '../duty';
import { Severity, Text, Title } from './forms';

const Found = z.object({
  title: Title,
  severity: Severity,
  file: z.string().trim().min(1).max(500),
  line: z.int().positive().optional(),
  detail: Text.describe('The input, what happens, and what should.'),
  command: Text.optional().describe('Self-contained; exits non-zero while the bug is there. Runs on a clean checkout.'),
  older: z.boolean().default(false).describe('The base commit has this bug too.'),
  reopens: z
    .string()
    .optional()
    .describe('The id of the earlier finding that this is, if you have new evidence for it.'),
});

const Form = z.object({
  findings: z.array(Found).max(30),
  fixes: z
    .array(z.object({ id: z.string(), fixed: z.boolean(), reason: Text }))
    .default([])
    .describe('One for each finding under "Fixes to check".'),
});
type Form = z.infer<typeof Form>;

export function breaker(context: JudgeContext): Duty {
  const { assignment, record, area } = context;
  const { id, commit, stage, round } = assignment;
  const toCheck = record.findings.having('answered');
  const earlier = record.findings.all.filter((finding) => !toCheck.includes(finding));
  const results = new Map<string, CommandRun>();
  const run = async (command: string, on = commit): Promise<CommandRun> => {
    const key = `${on} ${command}`;
    const result = results.get(key) ?? (await context.runOnCleanCheckout({ name: `${id}.proof`, commit: on, command }));
    results.set(key, result);
    return result;
  };
  const reproduce = async (command: string | undefined): Promise<Finding['reproduction']> =>
    command ? run(command) : undefined;

  const recheck = async (finding: TrackedFinding): Promise<string> => {
    const now = await reproduce(finding.reproduction?.command);
    return joined([findingText(finding), now && `**The same command, on this commit.** ${commandEnding(now)}`]);
  };

  /** A fix needs both the Breaker's word and the command's. Where either is against it, the Skeptic rules. */
  const checkFixes = async ({ findings, fixes }: Form): Promise<{ fixed: string[]; unfixed: RaisedFinding[] }> => {
    const fixed: string[] = [];
    const unfixed: RaisedFinding[] = [];
    for (const known of toCheck.filter((finding) => !findings.some(({ reopens }) => reopens === finding.id))) {
      const verdict = fixes.find((fix) => fix.id === known.id);
      const reproduction = await reproduce(known.reproduction?.command);
      if (verdict?.fixed && (!reproduction || reproduction.exitCode === 0)) fixed.push(known.id);
      else {
        const { status, ruling, fix, answer, raisedAs, earlier, ...same } = known;
        const why = verdict?.fixed ? 'Its command still fails, though the Breaker calls it fixed' : 'Still not fixed';
        unfixed.push({ ...same, commit, reproduction, detail: `${known.detail}\n\n${why}: ${verdict?.reason}` });
      }
    }
    return { fixed, unfixed };
  };

  /** A command that fails now and passes on the base commit shows that the bug is this run's, whatever is claimed. */
  const isRegression = async (now: Finding['reproduction']): Promise<boolean> => {
    if (!now || now.exitCode === 0) return false;
    try {
      return (await run(now.command, area.base)).exitCode === 0;
    } catch (error) {
      // No gate has shown that the base commit builds.
      if (error instanceof NoResult) return false;
      throw error;
    }
  };

  const raise = async ({ findings }: Form): Promise<RaisedFinding[]> => {
    const touched = new Set((await area.repository.changedFiles(area.base, commit)).map(({ path }) => path));
    const raised: RaisedFinding[] = [];
    let count = record.findings.all.length;
    for (const { file, line, command, reopens, ...found } of findings) {
      const path = pathOf(file);
      const reproduction = await reproduce(command ?? record.findings.find(reopens ?? '')?.reproduction?.command);
      raised.push({
        ...{ ...found, stage, round, commit, reproduction },
        id: reopens ?? `F${++count}`,
        place: line ? `${path}:${line}` : path,
        touched: touched.has(path),
        older: found.older && !(await isRegression(reproduction)),
      });
    }
    return raised;
  };

  return {
    title:
      toCheck.length > 0
        ? 'Check the fixes, and attack again'
        : `Attack ${record.review ? 'the change' : `stage ${stage}`}`,
    phase: 'review',
    prompt: 'breaker',
    checkout: { name: id, commit, access: 'write', warm: true },
    async brief() {
      const rechecked: string[] = [];
      for (const finding of toCheck) rechecked.push(await recheck(finding));
      return [
        section('Earlier findings, and how they ended', earlier.map(findingLine).join('\n')),
        entries('Fixes to check', rechecked),
      ];
    },
    tools: () => [
      endingTool({
        name: 'submit_findings',
        description: 'Ends your attack. An empty list is a good answer when you found nothing real.',
        form: Form,
        async conclude(form) {
          // Whether an older bug gets fixed hangs on its file, so that must be one of the commit's.
          const older = form.findings.filter((found) => found.older).map(({ file }) => pathOf(file));
          const files = older.length > 0 ? await area.repository.listFiles(commit) : [];
          refuseIfAny([
            ...older.filter((path) => !files.includes(path)).map((path) => `This commit has no file ${path}.`),
            ...coverage('An entry in `fixes`', toCheck, form.fixes),
            ...repeats(form.findings, record.findings.all),
          ]);
          const { fixed, unfixed } = await checkFixes(form);
          return submitted({ type: 'broke', findings: [...unfixed, ...(await raise(form))], fixed });
        },
      }),
    ],
  };
}

/** An earlier finding comes back only as itself, with its history, and never as a new one. */
function repeats(findings: z.infer<typeof Found>[], known: readonly TrackedFinding[]): string[] {
  const reopened = findings.flatMap(({ reopens }) => reopens ?? []);
  const problems = [
    ...reopened
      .filter((id) => !known.some((finding) => finding.id === id))
      .map((id) => `There is no finding ${id} to reopen.`),
    ...repeated(reopened).map((id) => `${id} is reopened more than once.`),
  ];
  for (const { title, file, command } of findings.filter(({ reopens }) => !reopens)) {
    const same = known.find(
      (finding) =>
        (compareNotes(finding.title, title) === 'same' && pathOf(finding.place) === pathOf(file)) ||
        (finding.status === 'refuted' && command !== undefined && command === finding.reproduction?.command),
    );
    if (same)
      problems.push(`"${title}" is ${same.id} (${same.status}). Leave it out, or give \`reopens\` and new evidence.`);
  }
  return problems;
}

function pathOf(place: string): string {
  return posix.normalize(place).replace(/(:\d+(-\d+)?)+$/, '');
}
