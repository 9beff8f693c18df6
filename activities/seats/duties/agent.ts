import { z } from 'zod';
import { ToolError } from '../../../domain/errors';
import type { Workspace } from '../../../lib/workspace/types';
import { agentWorkspace } from '../../run/deliver';
import { approvedPlan, architectsFindings, gateCommandsText, section } from '../brief';
import { endingTool, submitted, type Ending } from '../calls';
import type { Duty, DutyContext } from '../duty';
import { repositoryOutline } from '../surroundings';
import { Text } from './forms';

export function agent(context: DutyContext<{ stage: number; agent: string; parent: string }>): Duty {
  const { assignment, record } = context;
  const { agent: name, parent, stage } = assignment;
  const delegated = record.work.agents.find((candidate) => candidate.name === name && candidate.parent === parent);
  if (!delegated) throw new Error(`The journal has no task for the agent ${name}.`);
  const { task, access, snapshot } = delegated;
  const writes = access === 'write';

  /** Also for an agent that did not finish, so that Code gets what there is. */
  const finish = async (workspace: Workspace, complete: boolean, said: string): Promise<Ending> => {
    const refusal = writes ? await workspace.refusal() : undefined;
    const report = refusal ? `${said}\n\nSome of the agent's changes are left out of its work.\n${refusal}` : said;
    const commit = writes ? await workspace.snapshot(`The work of the agent ${name}`) : undefined;
    if (commit) await context.keepCommit(snapshot, commit);
    return submitted({ type: 'agent-finished', name, parent, complete, report, commit });
  };
  const others = record.work.agents.filter((other) => other !== delegated && other.access === 'write');
  return {
    title: task.split('\n')[0]?.slice(0, 100) ?? name,
    phase: 'code',
    prompt: 'agent',
    checkout: {
      name: agentWorkspace(delegated),
      commit: snapshot,
      access,
      keepsWork: writes,
      install: writes,
      warm: writes,
    },
    brief: async () => [
      await repositoryOutline(context, snapshot),
      approvedPlan(record, stage),
      architectsFindings(record),
      section('The gate', gateCommandsText(record.setup.commands)),
      section('What other agents are writing meanwhile', ...others.map((other) => `### ${other.name}\n${other.task}`)),
      section(`Your part, as the ${access} agent "${name}"`, task),
    ],
    tools: (workspace) => [
      endingTool({
        name: 'submit_report',
        description: 'Ends your work, and reports to Code.',
        form: z.object({ report: Text, complete: z.boolean().describe('False if anything is left undone.') }),
        async conclude({ report, complete }) {
          const aside = await workspace.putAside();
          if (aside) throw new ToolError(aside);
          return finish(workspace, complete, report);
        },
      }),
    ],
    async giveUp(reason, workspace) {
      await workspace.takeBack();
      return finish(workspace, false, `The program stopped it. ${reason}`);
    },
  };
}
