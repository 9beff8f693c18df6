import type { ChildProcess } from 'node:child_process';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { Dialect } from './providers';
import { makeRepo, type TestRepo, writeFiles } from './repo';
import type { CliOptions, TestHome } from './stack';
import { PROJECT, type Script, startTeam, type Team } from './team';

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

/** Makes a scripted team the home's own configuration, and returns it with a repository to work on. */
export async function seatTeam(
  { home, env }: TestHome,
  script?: Script,
  dialect?: Dialect,
): Promise<{ team: Team; repo: TestRepo }> {
  const team = await startTeam(script, dialect);
  Object.assign(env, team.env);
  writeFiles(home.dir, { 'config.yaml': JSON.stringify(team.config) });
  return { team, repo: makeRepo(PROJECT, join(dirname(home.dir), 'my 저장소')) };
}
