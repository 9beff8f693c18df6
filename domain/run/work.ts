import type { Behind } from './behind';
import type { AgentTask, HandOff, Line, Merged } from './journal';
import type { Commits } from './lineage';
import type { Change } from './run-view';
import type { Stages } from './stages';

export interface Agent extends AgentTask {
  parent: string;
  stage?: number;
  snapshot: string;
  result?: { complete: boolean; report: string; commit?: string };
}

/** What Code and its agents have done. */
export class Work implements Commits {
  /** What the diff is taken from. */
  base?: string;
  start?: string;
  reviewed?: string;
  protectedCommit?: string;
  incoming?: string;
  merge?: Merged;
  behind?: Behind;
  /** The hand-offs that changed or described something, those of earlier runs too. */
  readonly changes: Change[] = [];
  readonly handOffs: (HandOff & { stage?: number })[] = [];
  /** Those of the latest delegation, until Code hands off. */
  agents: Agent[] = [];
  readonly allAgents: Agent[] = [];

  constructor(private readonly stages: Stages) {}

  /** The latest commit that Code handed off, or the one that it begins with. */
  get head(): string | undefined {
    return this.handOffs.at(-1)?.commit ?? this.merge?.commit ?? this.start;
  }

  apply(line: Line): void {
    const stage = this.stages.current;
    if (line.type === 'continued') {
      Object.assign(this, line.commits);
      this.changes.push(...line.changes);
    } else if (line.type === 'under-review') this.start = line.commit;
    else if (line.type === 'prepared') {
      this.base = line.base;
      this.start ??= line.base;
      this.reviewed ??= line.base;
      this.protectedCommit ??= line.base;
    } else if (line.type === 'merged') {
      this.merge = line;
      ({ incoming: this.incoming, reviewed: this.reviewed } = line);
    } else if (line.type === 'behind')
      this.behind = { branch: line.branch, commits: line.commits, conflicts: line.conflicts };
    else if (line.type === 'delegated') {
      this.agents = line.agents.map((task) => ({ ...task, parent: line.parent, stage, snapshot: line.snapshot }));
      this.allAgents.push(...this.agents);
    } else if (line.type === 'agent-finished') {
      const agent = this.agents.find(({ name, parent }) => name === line.name && parent === line.parent);
      if (agent) agent.result = line;
    } else if (line.type === 'handed-off') {
      const { commit, message, description } = line;
      if (description || commit !== (this.handOffs.at(-1)?.commit ?? this.start))
        this.changes.push({ commit, message, description });
      this.handOffs.push({ ...line, stage });
      this.agents = [];
    }
  }
}
