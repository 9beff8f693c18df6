import { z } from 'zod';
import { joined } from '../../../domain/text/text';
import { INCOMING } from '../../../lib/workspace/git/catch-up';
import type { Workspace } from '../../../lib/workspace/types';
import { entries } from '../brief';
import { endingTool, refuseIfAny, repeated, type SeatTool } from '../calls';
import type { DutyContext, Section } from '../duty';
import { Text } from './forms';

export type CodeContext = DutyContext<{ stage: number; round: number; solo?: boolean }>;

const MARKER = new RegExp(`^(<{7,} yours|>{7,} ${INCOMING})`, 'gm');

const AgentTask = z.object({
  name: z.string().regex(/^[a-z][a-z0-9-]{0,23}$/, 'use up to 24 lowercase letters, digits and dashes'),
  access: z.enum(['read', 'write']).describe('A read agent only reports back.'),
  task: Text.describe('The agent sees the task, the plan and this, but not your conversation.'),
});

export function delegateTool(context: CodeContext, workspace: Workspace): SeatTool {
  const { assignment, limits, record, area } = context;
  return endingTool({
    name: 'delegate',
    description:
      'Runs agents in parallel, each on a copy of your files as they are now, and waits for them all. ' +
      'What write agents change is merged into your files.',
    form: z.object({ agents: z.array(AgentTask).min(1).max(limits.parallelAgents) }),
    async conclude({ agents }, { id: callId }) {
      const names = agents.map(({ name }) => name);
      refuseIfAny([
        ...repeated(names).map((name) => `More than one agent is named ${name}.`),
        ...(await unresolvedConflicts(context, workspace)),
      ]);
      const snapshot = await workspace.snapshot(`Before the agents of ${callId}`);
      await context.keepCommit(record.work.head ?? area.base, snapshot);
      return {
        outcome: { kind: 'delegate', agents: names },
        events: [{ type: 'delegated', parent: assignment.id, snapshot, agents }],
      };
    },
  });
}

/** Merges the latest agents' work into Code's files, and reports on it. Doing so again changes nothing. */
export async function mergeAgents({ record, area }: CodeContext, workspace: Workspace): Promise<Section> {
  const reports: string[] = [];
  for (const { name, snapshot, result } of record.work.agents) {
    if (!result) continue;
    const { commit: to = snapshot, complete, report } = result;
    const changed = await area.repository.changedFiles(snapshot, to);
    const { conflicts } =
      changed.length > 0 ? await workspace.merge({ from: snapshot, to, label: name }) : { conflicts: [] };
    reports.push(
      joined([
        `### ${name} (${complete ? 'finished' : 'did not finish'})`,
        report,
        changed.length > 0 && `Merged into your files: ${changed.map(({ path }) => path).join(', ')}`,
        conflicts.length > 0 &&
          `**Conflicts** in ${conflicts.join(', ')}. Both sides stand between <<<<<<< and >>>>>>> markers; where ` +
            `there are none, the file is binary or one side deleted it. The agent's version: git show ${to}:PATH`,
      ]),
    );
  }
  return entries("Your agents' reports", reports);
}

/** A marker in a document or a fixture would get past the gate, so the program looks for its own. */
export async function unresolvedConflicts({ record, area }: CodeContext, workspace: Workspace): Promise<string[]> {
  const { agents, merge, incoming, protectedCommit = area.base } = record.work;
  const { start = area.base, reviewed = area.base } = record.lineage?.commits ?? {};
  const changed = async (from: string, to: string): Promise<string[]> =>
    (await area.repository.changedFiles(from, to)).map(({ path }) => path);
  // A follow-up may begin on a commit that has markers: its own merge, or what a cancelled run left.
  const given = [...(merge?.conflicts ?? []), ...(reviewed === start ? [] : await changed(protectedCommit, start))];
  if (agents.length + given.length === 0) return [];
  const now = await workspace.snapshot('Looking for conflicts');
  const head = await workspace.head();
  const markers = async (commit: string, path: string): Promise<number> =>
    (await area.repository.readFile(commit, path))?.toString('latin1').match(MARKER)?.length ?? 0;
  const sound = given.length > 0 ? [protectedCommit, incoming ?? protectedCommit] : [head];
  const marked: string[] = [];
  // Each file is read, since a diff does not show what is under a filter.
  for (const path of new Set([...given, ...(await changed(head, now))])) {
    const found = await markers(now, path);
    const own = found > 0 ? await Promise.all(sound.map((commit) => markers(commit, path))) : [];
    if (found > Math.max(0, ...own)) marked.push(`${path} still has conflict markers.`);
  }
  return marked;
}
