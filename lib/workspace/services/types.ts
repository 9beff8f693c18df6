import type { Env } from '../../../domain/config';
import type { Home } from '../../../infra/home';

/** A server that a workspace gets for itself. Its plan is stored, so that a later worker finds the same server. */
export interface Service<Plan> {
  title: string;
  /** A line of its output, once it takes connections. */
  ready: string;
  plan(home: Home, env: Env): Promise<Plan>;
  variables(plan: Plan): Record<string, string>;
  /** What the sandbox must show for it to start. */
  paths(plan: Plan): string[];
  job(plan: Plan, dataDir: string): { command: string; env: Record<string, string> };
}
