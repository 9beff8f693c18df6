import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { endProcesses, hostProcesses } from './processes';

/** Every command carries this variable, and so does a descendant that has left its group and its parent. */
export const OWNER_VARIABLE = 'SEPTET_OWNER';

/** Recorded before any command starts, so that its processes can be found even after the supervisor was killed. */
export function recordOwner(stateDir: string, owner: string): void {
  writeFileSync(join(stateDir, 'owner'), owner);
}

/** Ends what the last supervisor of this folder left running. */
export async function endLeftovers(stateDir: string): Promise<void> {
  const file = join(stateDir, 'owner');
  if (!existsSync(file)) return;
  const mark = `${OWNER_VARIABLE}=${readFileSync(file, 'utf8')}.`;
  await endProcesses(hostProcesses, ({ environment }) => environment.includes(mark));
  disown(stateDir);
}

export function disown(stateDir: string): void {
  rmSync(join(stateDir, 'owner'), { force: true });
}
