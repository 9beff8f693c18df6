import { z } from 'zod';
import { ToolError } from '../../../domain/errors';
import type { RunRecord } from '../../../domain/run/record';
import { block } from '../../../domain/text/markdown';
import { defineTool } from '../../../lib/tools/types';
import { entries, approvedPlan, gateSoFar, section } from '../brief';
import type { SeatTool } from '../calls';
import { DiffPages } from '../diff-pages';
import type { Duty, JudgeContext, Section } from '../duty';

const MAX_LISTED_COMMITS = 10;

/** Adds what all five judges share: they are shown the same work, and none can finish with a part of it unread. */
export function judging(own: (context: JudgeContext) => Duty): (context: JudgeContext) => Duty {
  return (context) => {
    const duty = own(context);
    const { assignment, record, area, seen } = context;
    const { seat, stage, commit } = assignment;
    const since =
      record.readings.lastBy(seat, stage) ?? record.stages.passed.get(stage - 1) ?? record.work.reviewed ?? area.base;
    let loading: Promise<DiffPages> | undefined;
    const diff = (): Promise<DiffPages> => (loading ??= DiffPages.of(area, since, commit));

    const readDiff = defineTool({
      name: 'read_diff',
      description: 'Reads a page of the diff, when it is too long for your brief.',
      parameters: z.object({ page: z.int().positive() }),
      readOnly: true,
      async run({ page }) {
        const pages = await diff();
        if (page > pages.count) throw new ToolError(`The diff has ${pages.count} page(s).`);
        return { text: pages.show(page) };
      },
    });
    const afterReading = (submit: SeatTool): SeatTool => ({
      ...submit,
      async run(form, call) {
        const pages = await diff();
        const owed = pages.pagesOwed(seen());
        if (owed[0]) {
          const refusal = `Not accepted: you have yet to read these pages of the diff: ${owed.join(', ')}.`;
          throw new ToolError(`${refusal} Read them, then submit again. Here is the first.\n\n${pages.show(owed[0])}`);
        }
        const { ending, ...result } = await submit.run(form, call);
        const unread = pages.unread(seen(), record.readings.unreadAt(since));
        const events = [...(ending?.events ?? []), { type: 'read', seat, stage, commit, unread } as const];
        return { ...result, ending: ending && { ...ending, events } };
      },
    });
    return {
      ...duty,
      checkout: { ...duty.checkout, built: true },
      brief: async (workspace) => [
        approvedPlan(record, stage, { whole: assignment.duty !== 'validate' }),
        record.kind === 'quick' && noPlan(record),
        gateSoFar(record),
        assignment.duty === 'break' && postedBefore(record),
        ...(await diff()).brief(),
        codesAccount(record, stage),
        agentsReports(record, stage),
        ...(await duty.brief(workspace)),
      ],
      tools: (workspace) => [readDiff, ...duty.tools(workspace).map((tool) => (tool.ends ? afterReading(tool) : tool))],
    };
  };
}

function postedBefore({ review }: RunRecord): Section {
  const earlier = review?.pull?.earlier ?? [];
  const ask =
    'Check each on this commit. Raise any that is still there, in the same file and under exactly the same title.';
  return earlier.length > 0 && entries('What earlier reviews posted', [ask, ...earlier.map((text) => block(text))]);
}

function noPlan({ quick }: RunRecord): Section {
  const alone =
    'No Curator or Validator follows, so a part of the task that is not done, or a change that it does not ask for, is a finding too.';
  return section('This is a quick run', 'There is no plan: judge the change by the task.', !quick.wantsFull && alone);
}

/** Its answers to findings and notes stand with those. */
function codesAccount({ work, stages }: RunRecord, stage: number): Section {
  const accounts = work.handOffs
    .filter((handOff) => handOff.stage === stage)
    .map(({ commit, message, answers }) => {
      const onCriteria = answers
        .filter(({ id }) => stages.validations.has(id))
        .map(({ id, answer }) => `On ${id}: ${answer}`);
      return `At ${commit.slice(0, 7)}:\n${block([message, ...onCriteria].join('\n\n'))}`;
    });
  return section('What Code says of its work, which is no proof', ...accounts.slice(-MAX_LISTED_COMMITS));
}

/** An agent that calls its part complete may still say what it left out, so every writer's report is shown. */
function agentsReports({ work }: RunRecord, stage: number): Section {
  const reports = work.allAgents.flatMap(({ name, access, task, result, stage: its }) => {
    if (!result || (result.complete && (access === 'read' || its !== stage))) return [];
    if (result.complete) return `${name} reported:\n${block(result.report)}`;
    return (
      `**${name} did not finish** its part of stage ${its}. See whether Code has done the rest. Its part:\n` +
      `${block(task)}\nIts report:\n${block(result.report)}`
    );
  });
  return entries("What Code's agents reported", reports);
}
