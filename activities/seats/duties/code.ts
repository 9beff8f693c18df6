import { z } from 'zod';
import { ToolError } from '../../../domain/errors';
import { GateCommands } from '../../../domain/gate/gate';
import type { RunRecord } from '../../../domain/run/record';
import { block } from '../../../domain/text/markdown';
import { newPackages } from '../../../lib/workspace/dependencies/provide';
import type { Workspace } from '../../../lib/workspace/types';
import { keepCommit } from '../../run/bundles';
import { CODE_WORKSPACE } from '../../run/deliver';
import { HOOKS_OFF } from '../../run/prepare';
import { approvedPlan, excusedTests, fileList, findingText, gateCommandsText, noteText, section } from '../brief';
import { coverage, endingTool, refuseIfAny, type SeatTool } from '../calls';
import type { Attempt, Duty, Section } from '../duty';
import { delegateTool, mergeAgents, unresolvedConflicts } from './delegation';
import { Answers, askTool, messagesLeftOpen, Text } from './forms';

const MAX_LISTED_COMMITS = 10;
const MAX_MESSAGE_LENGTH = 1000;

const HandOff = z.object({
  message: Text.describe('The commit message: a short subject, then why.'),
  answers: Answers.describe(
    "For each finding, note and unanswered message of the person's: what you did, or why nothing should change.",
  ),
  gate: z
    .object({ commands: GateCommands, reason: Text })
    .optional()
    .describe("Only if the gate's commands must change. They replace the present ones whole, if the person agrees."),
});

export function code(attempt: Attempt<'code'>): Duty {
  const { assignment, record, area } = attempt;
  const { stage, round } = assignment;
  const commit = record.head ?? area.base;
  const reviewed =
    record.findings.having('confirmed').length + record.ledger.having('open').length + record.missing.length > 0;
  return {
    title: round === 1 ? `Build stage ${stage}` : reviewed ? 'Answer the review' : 'Answer the person',
    phase: 'code',
    prompt: 'code',
    checkout: { name: CODE_WORKSPACE, commit, access: 'write', keepsWork: true, install: true, warm: true },
    brief: async (workspace) => [
      await fileList(attempt, commit),
      approvedPlan(record, stage),
      section('The gate', gateCommandsText(record.commands), excusedTests(record)),
      commitsSoFar(record),
      section('Confirmed findings: fix and answer each', ...record.findings.having('confirmed').map(findingText)),
      section("The Curator's notes: answer each", ...record.ledger.having('open').map(noteText)),
      section(
        'The Validator found these criteria unmet',
        ...record.missing.map((id) => `- ${id}: ${record.validations.get(id)?.missing}`),
      ),
      redGate(record),
      await mergeAgents(attempt, workspace),
    ],
    tell: async (trigger, workspace) => [
      trigger === 'red' && redGate(record),
      trigger === 'agents-done' && (await mergeAgents(attempt, workspace)),
    ],
    async restore(workspace) {
      const snapshot = record.agents[0]?.snapshot;
      if (snapshot) await workspace.merge({ from: commit, to: snapshot, label: 'before the agents' });
    },
    tools: (workspace) => [
      handOffTool(attempt, workspace),
      ...(assignment.solo ? [] : [delegateTool(attempt, workspace)]),
      askTool(assignment.id, 'Stops and asks the person: when you are blocked, or a test or the plan is wrong.'),
    ],
  };
}

function commitsSoFar({ handOffs, gates }: RunRecord): Section {
  const commits = handOffs.slice(-MAX_LISTED_COMMITS).map(({ commit, message }) => {
    const gate = gates.findLast((one) => one.commit === commit);
    const verdict =
      gate &&
      ` The gate was ${gate.green ? 'green' : 'red'}${gate.tests.passed ? `: ${gate.tests.passed} tests passed` : ''}.`;
    return `${commit.slice(0, 7)}.${verdict ?? ''}\n${block(message.slice(0, MAX_MESSAGE_LENGTH))}`;
  });
  return section('Commits so far', ...commits);
}

function redGate({ lastGate, commands }: RunRecord): Section {
  if (!lastGate?.red) return undefined;
  return section(
    `The gate is red on your commit ${lastGate.commit.slice(0, 7)}`,
    gateCommandsText(commands),
    block(lastGate.red.explanation),
    'Mend the cause and hand off again. Answers that you have given stand.',
  );
}

function handOffTool(attempt: Attempt<'code'>, workspace: Workspace): SeatTool {
  const { record, area, store, runId, signal } = attempt;
  return endingTool({
    name: 'hand_off',
    description: 'Commits all your changes and sends the commit to the gate.',
    form: HandOff,
    async conclude({ message, answers, gate }) {
      const { findings, ledger } = record;
      const due = [...findings.having('confirmed'), ...ledger.having('open')].map(({ id }) => id);
      // After a red gate the seat may well repeat its answers, or mention a criterion, and neither does harm.
      const settled = [...findings.having('answered'), ...ledger.having('answered')].map(({ id }) => id);
      const messages = await messagesLeftOpen(attempt, answers, 'answers');
      const others = [...settled, ...record.missing, ...messages.known];
      const given = answers.map(({ id }) => id).filter((id) => !others.includes(id));
      refuseIfAny([
        ...coverage('An answer', due, given),
        ...(await unresolvedConflicts(attempt, workspace)),
        ...messages.problems,
      ]);
      if (gate && !gate.commands.test) throw new ToolError('`gate.commands` needs a test command.');

      const committed = await workspace.commit({
        message: area.redact(message).replaceAll('\0', ''),
        hooks: area.runsHooks,
        signal,
      });
      if ('rejected' in committed) throw new ToolError(`The commit was refused:\n${block(committed.rejected)}`);
      const { commit } = committed;
      const [packages] = await Promise.all([
        newPackages(area.repository, area.base, commit),
        keepCommit(attempt, record.head ?? area.base, commit),
        area.repository.diff(area.base, commit).then((diff) => store.blobs.put(runId, 'diff', area.redact(diff))),
      ]);
      return {
        outcome: { kind: 'submitted' },
        events: [
          // The hooks may have been turned off since the plan was shown.
          ...(area.runsHooks ? [] : [{ type: 'warned' as const, warnings: [HOOKS_OFF] }]),
          { type: 'handed-off', commit, message, answers, newPackages: packages, proposal: gate },
        ],
      };
    },
  });
}
