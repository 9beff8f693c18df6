import { devNull } from 'node:os';
import type { Config, Env } from '../../domain/config';
import type { Seat } from '../../domain/models/seats';
import type { RunEvent } from '../../domain/run/journal';
import { recordOf } from '../../domain/run/record';
import { createToolbox } from '../../lib/tools/toolbox';
import type { Workspace } from '../../lib/workspace/types';
import type { SeatTool } from './calls';
import { type DutyAssignment, dutyOf } from './duties';
import type { DutyContext } from './duty';
import { readMessagesTool } from './read-messages';

/** Each seat's own duty comes first. */
const DUTIES: Record<Seat, DutyAssignment['duty'][]> = {
  architect: ['plan', 'opinion'],
  code: ['code', 'agent', 'opinion'],
  breaker: ['break', 'wrong-version', 'opinion'],
  skeptic: ['doubt', 'opinion'],
  reviewer: ['fix-plan', 'opinion'],
  validator: ['validate', 'opinion'],
  curator: ['curate', 'plan-check', 'answer-check', 'opinion'],
};

const DELEGATED: RunEvent = {
  type: 'delegated',
  parent: '',
  snapshot: '',
  agents: [{ name: '', access: 'write', task: '' }],
};

/**
 * Every tool that a seat is offered in any of its duties, its own form first among those that end a turn. They belong
 * to no run, so they can be described and their arguments checked, but none can be run.
 */
export function toolsOfSeat(seat: Seat, config: Config, env: Env): SeatTool[] {
  const workspace = { dir: devNull, stateDir: devNull } as Workspace;
  const gate = { commands: {}, logs: () => [] };
  const record = recordOf([{ ...DELEGATED, at: new Date(0).toISOString() }]);
  const tools = DUTIES[seat].flatMap((name) => {
    const assignment = { id: '', seat, duty: name, stage: 1, round: 1, commit: '', agent: '', parent: '' };
    const context: Partial<DutyContext> = {
      assignment,
      record,
      limits: config.limits,
      area: { base: '' } as DutyContext['area'],
    };
    const duty = dutyOf(context as DutyContext);
    const { access, install = false } = duty.checkout;
    const toolbox = createToolbox({ workspace, config, env, access, install, gate, fence: async () => undefined });
    return [...toolbox.tools, readMessagesTool(async () => []), ...duty.tools(workspace)];
  });
  return tools.filter((tool, n) => tools.findIndex(({ name }) => name === tool.name) === n);
}
