import type { AgentTask, HandOff, Line } from './journal';
import type { Stages } from './stages';

export interface Agent extends AgentTask {
  parent: string;
  stage?: number;
  snapshot: string;
  result?: { complete: boolean; report: string; commit?: string };
}

/** What Code and its agents have done. */
export class Work {
  base?: string;
  readonly handOffs: (HandOff & { stage?: number })[] = [];
  /** Those of the latest delegation, until Code hands off. */
  agents: Agent[] = [];
  readonly allAgents: Agent[] = [];

  constructor(private readonly stages: Stages) {}

  /** The latest commit that Code handed off, or the base. */
  get head(): string | undefined {
    return this.handOffs.at(-1)?.commit ?? this.base;
  }

  apply(line: Line): void {
    const stage = this.stages.current;
    if (line.type === 'prepared') this.base = line.base;
    else if (line.type === 'delegated') {
      this.agents = line.agents.map((task) => ({ ...task, parent: line.parent, stage, snapshot: line.snapshot }));
      this.allAgents.push(...this.agents);
    } else if (line.type === 'agent-finished') {
      const agent = this.agents.find(({ name, parent }) => name === line.name && parent === line.parent);
      if (agent) agent.result = line;
    } else if (line.type === 'handed-off') {
      this.handOffs.push({ ...line, stage });
      this.agents = [];
    }
  }
}
