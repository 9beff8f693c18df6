import { seatName } from '../domain/models/seats';
import type { RunView } from '../domain/run/run-view';
import type { JobRecord } from '../lib/sandbox/supervisor/records';
import { shortCommit } from './wording';

export type KnownRun = Pick<RunView, 'assignments' | 'gates' | 'base' | 'commit' | 'changes'>;

/** Who ran the commands of a workspace, and on what. `all` are the run's workspaces, in the order of their first commands. */
export function whoWorkedIn(workspace: string, all: string[], run: KnownRun): string {
  const [, attempt, commit] = /^(gate-(\w+)-\d+-)/.exec(workspace) ?? [];
  if (attempt && commit) {
    const nth = all.filter((name) => name.startsWith(attempt)).indexOf(workspace) + 1;
    return gateOn(commit, run) + (nth > 1 ? `, checkout ${nth} (a second try, or with earlier tests)` : '');
  }
  if (workspace === 'code') return 'Code, on its working files';
  const [kind, name] = workspace.split('.');
  if (kind === 'agent') return `Code's agent ${name}, on its own files`;
  if (kind === 'recheck') return `The check that ${name?.toUpperCase()} stays fixed, on a clean checkout`;
  const assignment = run.assignments.findLast(({ id }) => workspace === id || workspace.startsWith(`${id}.`));
  if (!assignment) return workspace;
  const { id, seat, title } = assignment;
  return `${seatName(seat)} (${title}), on ${workspace === id ? 'its own' : 'a clean'} checkout`;
}

function gateOn(short: string, { gates, base, commit, changes = [] }: KnownRun): string {
  const isIt = (known?: string): boolean => known?.startsWith(short) ?? false;
  const name = shortCommit(short);
  if (isIt(base)) return `Gate, on the base commit ${name}`;
  const gate = gates.findLast((one) => isIt(one.commit));
  if (gate) return `Gate, on ${name} (${gate.green ? 'green' : 'red'})`;
  const handedOff = isIt(commit) || changes.some((change) => isIt(change.commit));
  return handedOff ? `Gate, on ${name}` : `Tests on ${name}, a version made only for a check`;
}

export function endingOf({ end }: JobRecord): string | undefined {
  if (!end) return undefined;
  if (end.cap) return `went over the cap on ${end.cap}`;
  const endings = { exited: `exit ${end.exitCode}`, 'timed-out': 'timed out', stopped: 'stopped', lost: 'cut off' };
  return endings[end.ending];
}

/** Without what Septet adds to collect the tests' results, or to start a hook. */
export function asWritten(command: string): string {
  if (command.includes('"$SEPTET_HOOK"')) return '(a git hook)';
  return command.replace(/^septet_reports=.*\n|\$\(: >"\$septet_reports.*?\)/g, '');
}
