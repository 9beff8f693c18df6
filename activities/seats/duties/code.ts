import { z } from 'zod';
import { ToolError } from '../../../domain/errors';
import { harmlessCommitMessage } from '../../../domain/forge/harmless';
import { GateCommands } from '../../../domain/gate/gate';
import { MESSAGE_OUTCOMES } from '../../../domain/questions/questions';
import type { SeatAnswer } from '../../../domain/run/journal';
import type { RunRecord } from '../../../domain/run/record';
import { owesBranch } from '../../../domain/run/task-answer';
import { block } from '../../../domain/text/markdown';
import { newPackages } from '../../../lib/workspace/dependencies/new';
import type { Workspace } from '../../../lib/workspace/types';
import { CODE_WORKSPACE } from '../../run/deliver';
import { HOOKS_OFF } from '../../run/prepare';
import {
  entries,
  approvedPlan,
  architectsFindings,
  excusedTests,
  findingText,
  gateCommandsText,
  noteText,
  section,
} from '../brief';
import { coverage, endingTool, refuseIfAny, submitted, type SeatTool } from '../calls';
import { changesSince, linesChanged } from '../changed-files';
import type { Duty, Section } from '../duty';
import { repositoryOutline } from '../surroundings';
import { answerSoFar, answerTool } from './answer';
import { delegateTool, mergeAgents, unresolvedConflicts, type CodeContext } from './delegation';
import { Answers, askTool, messagesLeftOpen, Text } from './forms';

const MAX_LISTED_COMMITS = 10;
const MAX_MESSAGE_LENGTH = 1000;

const NO_PLAN = section(
  'This is a quick run',
  'There is no plan: the task is your one stage. Make the smallest change that does all of it. Add a test where ' +
    'behaviour changes, and none for wording. Your message is all that describes the change.',
);

const HandOff = z.object({
  message: Text.describe('The commit message: a short subject, then why.'),
  description: Text.optional().describe(
    'For the pull request: what the whole branch now does, and why, in a few short paragraphs. It replaces your last ' +
      "one. It is public, so quote no note of the person's.",
  ),
  answers: Answers.describe(
    "For each finding, note and unanswered message of the person's: what you did, or why nothing should change.",
  ),
  gate: z
    .object({ commands: GateCommands, reason: Text })
    .optional()
    .describe("Only if the gate's commands must change. They replace the present ones whole, if the person agrees."),
});

/** For a follow-up that a pull request's comments or checks have started. */
const HandOffToThreads = HandOff.extend({
  answers: z
    .array(z.object({ id: z.string(), answer: Text, outcome: z.enum(MESSAGE_OUTCOMES).optional() }))
    .default([])
    .describe(`${HandOff.shape.answers.description} An answer to a message needs an \`outcome\`.`),
});

export function code(context: CodeContext): Duty {
  const { assignment, record, area } = context;
  const { stage, round } = assignment;
  const commit = record.work.head ?? area.base;
  const review = [
    entries('Confirmed findings: fix and answer each', record.findings.having('confirmed').map(findingText)),
    entries("The Curator's notes: answer each", record.ledger.having('open').map(noteText)),
    entries(
      'The Validator found these criteria unmet',
      record.stages.missing.map((id) => `- ${id}: ${record.stages.validations.get(id)?.missing}`),
    ),
  ];
  return {
    title: round === 1 ? `Build stage ${stage}` : review.some(Boolean) ? 'Answer the review' : 'Answer the person',
    phase: 'code',
    prompt: 'code',
    checkout: { name: CODE_WORKSPACE, commit, access: 'write', keepsWork: true, install: true, warm: true },
    brief: async (workspace) => [
      await repositoryOutline(context, commit),
      approvedPlan(record, stage),
      record.kind === 'quick' && NO_PLAN,
      !record.setup.commands.test &&
        'The gate has no test command, and cannot be green without one: give `gate` when you hand off.',
      architectsFindings(record),
      section('The gate', gateCommandsText(record.setup.commands), excusedTests(record.gates)),
      commitsSoFar(record),
      lastDescription(record),
      section('What this run has changed so far', await changesSince(area.repository, area.base, commit)),
      ...review,
      redGate(record),
      answerSoFar(record),
      await mergeAgents(context, workspace),
    ],
    continues:
      round > 1
        ? {
            assignment: `s${stage}.r${round - 1}.code`,
            brief: [
              `# Round ${round}\n\nThe gate was green on your commit ${commit.slice(0, 7)}. Deal with what follows, and hand off again.`,
              section('The gate', gateCommandsText(record.setup.commands), excusedTests(record.gates)),
              ...review,
            ],
          }
        : undefined,
    tell: async (trigger, workspace) => [
      trigger === 'red' && redGate(record),
      trigger === 'doubted' && answerSoFar(record),
      trigger === 'agents-done' && (await mergeAgents(context, workspace)),
    ],
    async restore(workspace) {
      const snapshot = record.work.agents[0]?.snapshot;
      if (snapshot) await workspace.merge({ from: commit, to: snapshot, label: 'before the agents' });
    },
    tools: (workspace) => [
      handOffTool(context, workspace),
      ...(assignment.solo ? [] : [delegateTool(context, workspace), answerTool(context, 'code')]),
      askTool(assignment.id, 'Stops and asks the person: when you are blocked, or a test or the plan is wrong.'),
    ],
  };
}

function commitsSoFar({ work, gates }: RunRecord): Section {
  const commits = work.handOffs.slice(-MAX_LISTED_COMMITS).map(({ commit, message }) => {
    const gate = gates.all.findLast((one) => one.commit === commit);
    const verdict =
      gate &&
      ` The gate was ${gate.green ? 'green' : 'red'}${gate.tests.passed ? `: ${gate.tests.passed} tests passed` : ''}.`;
    return `${commit.slice(0, 7)}.${verdict ?? ''}\n${block(message.slice(0, MAX_MESSAGE_LENGTH))}`;
  });
  return section('Commits so far', ...commits);
}

function lastDescription({ work }: RunRecord): Section {
  const description = work.changes.findLast((change) => change.description)?.description;
  return section('Your last description of the branch', description && block(description));
}

function redGate({ gates, setup }: RunRecord): Section {
  if (!gates.last?.red) return undefined;
  return section(
    `The gate is red on your commit ${gates.last.commit.slice(0, 7)}`,
    gateCommandsText(setup.commands),
    block(gates.last.red.explanation),
    'read_gate_log has its whole output. Mend the cause and hand off again. Answers that you have given stand.',
  );
}

function missingOutcomes({ messages }: RunRecord, answers: SeatAnswer[]): string[] {
  const due = messages.unanswered.filter(({ covers }) => covers).map(({ id }) => id);
  const lacking = answers.filter(({ id, outcome }) => !outcome && due.includes(id)).map(({ id }) => id);
  const how = '"changed" if you changed the code for it, "unchanged" if you say why not, or "needs-person"';
  return lacking.length > 0 ? [`Give the answer to ${lacking.join(', ')} an \`outcome\`: ${how}.`] : [];
}

function handOffTool(context: CodeContext, workspace: Workspace): SeatTool {
  const { record, area } = context;
  return endingTool({
    name: 'hand_off',
    description: 'Commits all your changes and sends the commit to the gate.',
    form: record.messages.numbered.some(({ covers }) => covers) ? HandOffToThreads : HandOff,
    async conclude({ message, description, answers, gate }, { signal }) {
      const { findings, ledger } = record;
      const due = [...findings.having('confirmed'), ...ledger.having('open')];
      // After a red gate the seat may well repeat its answers, or mention a criterion, and neither does harm.
      const settled = [...findings.having('answered'), ...ledger.having('answered')].map(({ id }) => id);
      const messages = await messagesLeftOpen(context, answers, 'answers');
      const others = [...settled, ...record.stages.missing, ...messages.known];
      const given = answers.filter(({ id }) => !others.includes(id));
      refuseIfAny([
        ...coverage('An answer', due, given),
        ...(await unresolvedConflicts(context, workspace)),
        ...messages.problems,
        ...missingOutcomes(record, answers),
      ]);
      if (gate && !gate.commands.test) throw new ToolError('`gate.commands` needs a test command.');

      const committed = await workspace.commit({
        message: harmlessCommitMessage(area.redact(message).replaceAll('\0', ''), context.task),
        hooks: area.runsHooks,
        replaces: record.work.merge?.conflicts.length ? record.work.merge.commit : undefined,
        signal,
      });
      if ('rejected' in committed) throw new ToolError(`The commit was refused:\n${block(committed.rejected)}`);
      const { commit } = committed;
      const isQuick = record.kind === 'quick';
      if (isQuick && commit === (record.work.reviewed ?? area.base) && due.length === 0 && !owesBranch(record))
        throw new ToolError('Nothing has changed. If the task needs no change, say why with answer_without_change.');
      const [packages, lines] = await Promise.all([
        newPackages(area.repository, area.base, commit),
        isQuick ? linesChanged(area.repository, record.work.reviewed ?? area.base, commit) : undefined,
        context.keepCommit(record.work.head ?? area.base, commit),
        context.keepDiff(commit),
      ]);
      return submitted(
        // The hooks may have been turned off since the plan was shown.
        ...(area.runsHooks ? [] : [{ type: 'warned' as const, warnings: [HOOKS_OFF] }]),
        { type: 'handed-off', commit, message, description, answers, newPackages: packages, lines, proposal: gate },
      );
    },
  });
}
