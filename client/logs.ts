import { UsageError } from '../domain/errors';
import type { Message } from '../domain/models/conversation';
import { SEATS } from '../domain/models/seats';
import { hasEnded, type AssignmentView, type RunView } from '../domain/run/run-view';
import type { Connections } from './connections';
import { JobOutput } from './job-output';
import { poll } from './runs';
import type { LogEntry, LogOptions } from './types';
import { clip, oneLine } from './wording';

/** A page gets the end of a log: whole entries, up to about this many characters. */
const MAX_LOG_LENGTH = 2_000_000;

export async function* readLogs(
  connections: Connections,
  runId: string,
  options: LogOptions,
): AsyncGenerator<LogEntry> {
  const { jobs, commit, follow, signal } = options;
  const seat = options.seat?.toLowerCase();
  const output = new JobOutput(connections.home.runDir(runId));
  const read = new Map<string, { seq?: number; endedAt?: string }>();

  async function* transcripts(assignments: AssignmentView[]): AsyncGenerator<LogEntry> {
    for (const { id: assignment, endedAt } of assignments) {
      const { seq: after, endedAt: endWhenRead } = read.get(assignment) ?? {};
      if (endedAt && endedAt === endWhenRead) continue;
      const rows = await connections.read((store) => store.transcripts.read(runId, { assignment, after }));
      read.set(assignment, { seq: rows.at(-1)?.seq ?? after, endedAt });
      for (const { message } of rows) yield entryOf(assignment, message);
    }
  }

  for await (const view of poll(connections, runId, signal)) {
    const assignments = assignmentsOf(view, seat);
    if (jobs && view.host.id !== connections.home.id) {
      throw new UsageError(`Job output is kept on ${oneLine(view.host.name)}, which holds this run. Read it there.`);
    }
    const last = !follow || hasEnded(view.status);
    const wanted = (workspace: string): boolean =>
      (commit === undefined || workspace.startsWith(`gate-${commit.slice(0, 8)}`)) &&
      (seat === undefined || assignments.some((one) => worksIn(one, workspace)));
    for await (const entry of jobs ? output.read(view, wanted, last) : transcripts(assignments)) {
      if (signal?.aborted) return;
      yield entry;
    }
    if (last) return;
  }
}

export async function endOfLog(log: AsyncIterable<LogEntry>): Promise<{ omitted: number; entries: LogEntry[] }> {
  const entries: LogEntry[] = [];
  let omitted = 0;
  let length = 0;
  for await (const entry of log) {
    entries.push(entry);
    length += JSON.stringify(entry).length;
    for (; length > MAX_LOG_LENGTH && entries.length > 1; omitted++) length -= JSON.stringify(entries.shift()).length;
  }
  return { omitted, entries };
}

function assignmentsOf({ assignments }: RunView, name: string | undefined): AssignmentView[] {
  const chosen = assignments.filter(({ id, seat }) => name === undefined || name === seat || name === id.toLowerCase());
  if (name === undefined || chosen.length > 0 || SEATS.some((seat) => seat === name)) return chosen;
  const known = [...SEATS, ...assignments.slice(-20).map(({ id }) => id)].join(', ');
  throw new UsageError(`This run has no seat or assignment "${clip(oneLine(name), 40)}". Name one of ${known}.`);
}

/** Code keeps one workspace for the whole run. Other seats name theirs after the assignment. */
function worksIn({ id, seat, agent }: AssignmentView, workspace: string): boolean {
  if (agent) return workspace.startsWith(`agent.${agent.toLowerCase()}`);
  return seat === 'code' ? workspace === 'code' : workspace.startsWith(id);
}

function entryOf(assignment: string, message: Message): LogEntry {
  const { text } = message;
  switch (message.role) {
    case 'user':
      return { kind: 'prompt', assignment, text };
    case 'tool':
      return { kind: 'result', assignment, text, failed: message.failed };
    case 'assistant': {
      const calls = message.calls.map((call) => ({ name: call.name, arguments: call.arguments }));
      return { kind: 'reply', assignment, text, model: message.by.name, calls };
    }
  }
}
