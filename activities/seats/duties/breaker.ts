import { posix } from 'node:path';
import { z } from 'zod';
import type { TrackedFinding } from '../../../domain/findings';
import type { RaisedFinding } from '../../../domain/journal';
import { compareNotes } from '../../../domain/notes';
import type { Finding } from '../../../domain/run-view';
import { approvedPlan, commandEnding, findingLine, findingText, greenGate, joinSections, section } from '../brief';
import { coverage, endingTool, refuseIfAny, repeated } from '../calls';
import { runOnCleanCheckout } from '../clean-run';
import { pagedDiff } from '../diff-pages';
import type { Attempt, Duty } from '../duty';
import { Text, Title } from './forms';

const Found = z.object({
  title: Title,
  severity: z.enum(['critical', 'major', 'minor']),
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

export function breaker(attempt: Attempt<'break'>): Duty {
  const { assignment, record, site } = attempt;
  const { id, commit, stage, round } = assignment;
  const diff = pagedDiff(attempt, commit);
  const toCheck = record.findings.having('answered');
  const earlier = record.findings.all.filter((finding) => !toCheck.includes(finding));
  const reproduce = (name: string, command: string | undefined): Promise<Finding['reproduction']> | undefined =>
    command ? runOnCleanCheckout(attempt, { name: `${id}.${name}`, commit, command }) : undefined;

  const recheck = async (finding: TrackedFinding): Promise<string> => {
    const now = await reproduce(finding.id, finding.reproduction?.command);
    return joinSections([findingText(finding), now && `**The same command, on this commit.** ${commandEnding(now)}`]);
  };

  const raise = async ({ findings, fixes }: z.infer<typeof Form>, callId: string): Promise<RaisedFinding[]> => {
    const touched = new Set((await site.repository.changedFiles(site.base, commit)).map(({ path }) => path));
    const raised: RaisedFinding[] = [];
    for (const known of toCheck) {
      const verdict = fixes.find((fix) => fix.id === known.id);
      if (verdict?.fixed || findings.some(({ reopens }) => reopens === known.id)) continue;
      const { status, ruling, fix, answer, ...same } = known;
      const reproduction = await reproduce(`${callId}.${known.id}`, known.reproduction?.command);
      raised.push({ ...same, commit, reproduction, detail: `${known.detail}\n\nStill not fixed: ${verdict?.reason}` });
    }
    let count = record.findings.all.length;
    for (const { file, line, command, reopens, ...found } of findings) {
      const path = pathOf(file);
      const findingId = reopens ?? `F${++count}`;
      const reproduction = await reproduce(`${callId}.${findingId}`, command);
      const place = line ? `${path}:${line}` : path;
      raised.push({ ...found, id: findingId, stage, round, commit, place, touched: touched.has(path), reproduction });
    }
    return raised;
  };

  return {
    title: toCheck.length > 0 ? 'Check the fixes, and attack again' : `Attack stage ${stage}`,
    phase: 'review',
    prompt: 'breaker',
    checkout: { name: id, commit, access: 'write', warm: true },
    async brief() {
      const rechecked: string[] = [];
      for (const finding of toCheck) rechecked.push(await recheck(finding));
      return [
        approvedPlan(record, stage),
        greenGate(record),
        await diff.firstPage(),
        section('Earlier findings, and how they ended', earlier.map(findingLine).join('\n')),
        section('Fixes to check', ...rechecked),
      ];
    },
    tools: () => [
      diff.tool,
      endingTool({
        name: 'submit_findings',
        description: 'Ends your attack. An empty list is a good answer when you found nothing real.',
        form: Form,
        async conclude(form, callId) {
          // Whether an older bug gets fixed hangs on its file, so that must be one of the commit's.
          const older = form.findings.filter((found) => found.older).map(({ file }) => pathOf(file));
          const files = older.length > 0 ? await site.repository.listFiles(commit) : [];
          refuseIfAny([
            ...older.filter((path) => !files.includes(path)).map((path) => `This commit has no file ${path}.`),
            ...coverage(
              'An entry in `fixes`',
              toCheck.map((finding) => finding.id),
              form.fixes.map((fix) => fix.id),
            ),
            ...repeats(form.findings, record.findings.all),
          ]);
          const fixed = form.fixes.filter((fix) => fix.fixed).map((fix) => fix.id);
          return {
            outcome: { kind: 'submitted' },
            events: [{ type: 'broke', findings: await raise(form, callId), fixed }],
          };
        },
      }),
    ],
  };
}

/** An earlier finding comes back only as itself, with its history, and never as a new one. */
function repeats(findings: z.infer<typeof Found>[], known: TrackedFinding[]): string[] {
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
