import type { RaisedFinding } from '../../domain/run/journal';
import { runOnCleanCheckout } from '../seats/clean-run';
import type { RunContext } from './context';

/**
 * Runs the command of each fixed finding on a commit that is about to be green, and returns those that fail again.
 * No judge and no delivery gets a commit but through the gate, so none is told "fixed" of a bug that is back.
 */
export async function returnedFindings(context: RunContext, commit: string): Promise<RaisedFinding[]> {
  const { record, store } = context;
  if (record.gates.all.some((gate) => gate.stage && gate.green && gate.commit === commit)) return [];
  const returned: RaisedFinding[] = [];
  for (const finding of record.findings.having('fixed')) {
    const { id, title, severity, place, older, touched, detail, stage, round, reproduction: before } = finding;
    // A command that passed while the bug was there tells nothing of it.
    if (!before || before.exitCode === 0) continue;
    const epoch = await store.transcripts.nextEpoch();
    const request = { name: `recheck.${id}`, commit, command: before.command };
    const reproduction = await runOnCleanCheckout({ ...context, epoch }, request);
    if (reproduction.exitCode === 0) continue;
    const again = `${detail}\n\nIt had been fixed, but its command fails again on ${commit.slice(0, 7)}.`;
    const same = { id, title, severity, place, older, touched, stage, round };
    const hadBug = finding.brokenAt ?? finding.commit;
    // The commit may be an earlier run's, on a branch that has been rebased since.
    const brokenAt = (await context.area.repository.has(hadBug)) ? hadBug : undefined;
    returned.push({ ...same, commit, reproduction, detail: again, brokenAt });
  }
  return returned;
}
