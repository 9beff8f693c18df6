import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

export const TIMEOUT_MS = 720_000;
// The campaigns mostly wait for Temporal's timeouts, so they go side by side.
export const campaign = process.platform === 'linux' ? test.concurrent : test.skip;

export async function chaos(args: string): Promise<{ code: number; stdout: string; stderr: string }> {
  const child = spawn('npm', ['run', '--silent', 'chaos', '--', '--json', ...args.split(' ')]);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code, stdout, stderr };
}
