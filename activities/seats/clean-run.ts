import type { Finding } from '../../domain/run-view';
import type { Attempt } from './duty';

const TIMEOUT_MS = 5 * 60_000;
const KEPT_LENGTH = 1500;

/**
 * Runs a seat's command for the record. It gets a clean checkout of its own, so that nothing the seat did to its
 * scratch files, and no other such command, can shape the result.
 */
export async function runOnCleanCheckout(
  { site, record, epoch, signal }: Attempt,
  { name, commit, command }: { name: string; commit: string; command: string },
): Promise<NonNullable<Finding['reproduction']>> {
  const workspace = await site.openWorkspace({ name, commit, commands: record.commands, epoch });
  const sandbox = await workspace.sandbox();
  const { build } = record.commands;
  // The gate has shown that this commit builds, and a command may need what the build makes.
  if (build) await sandbox.run({ id: 'build', command: build, timeoutMs: 4 * TIMEOUT_MS, signal });
  const { ending, exitCode, output } = await sandbox.run({ id: 'command', command, timeoutMs: TIMEOUT_MS, signal });
  await workspace.remove();
  const long = output.length > 2 * KEPT_LENGTH;
  return {
    command,
    exitCode: ending === 'exited' ? exitCode : null,
    output: long ? `${output.slice(0, KEPT_LENGTH)}\n[…]\n${output.slice(-KEPT_LENGTH)}` : output,
  };
}
