import type { ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { CliOptions, TestHome } from './stack';

export interface TestWorkspace {
  url: string;
  token: string;
  child: ChildProcess;
}

/** Starts the built `septet web`. Stopping the home ends it. */
export async function startWorkspace(home: Pick<TestHome, 'spawn'>, options?: CliOptions): Promise<TestWorkspace> {
  const child = home.spawn(['web', '--json'], options);
  const errors = text(child.stderr);
  for await (const line of createInterface(child.stdout)) return { ...JSON.parse(line), child };
  throw new Error(`septet web printed no address: ${await errors}`);
}
