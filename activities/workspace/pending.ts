import type { Sandbox, SandboxSpec } from '../jobs/types';

export function openSandbox(_spec: SandboxSpec): Promise<Sandbox> {
  throw new Error('The sandbox is not wired in yet.');
}
export async function closeSandbox(_stateDir: string): Promise<void> {}
