import { delimiter, isAbsolute } from 'node:path';
import type { Env } from '../../domain/config';
import { UsageError } from '../../domain/errors';
import type { RepoAddress } from '../../domain/forge/address';
import { runProgram } from '../../infra/spawner';

const GH_TIMEOUT_MS = 20_000;

/** From the environment, or else from GitHub's `gh`. It is found anew for each use, and never stored. */
export async function findToken({ type, host, tokenVariables }: RepoAddress, env: Env): Promise<string | undefined> {
  const variable = tokenVariables.find((name) => env[name]?.trim());
  const token = variable ? env[variable]?.trim() : type === 'github' ? await fromGh(host, env) : undefined;
  // An HTTP client would refuse it too, and quote it.
  if (token && !/^[!-~]+$/.test(token)) {
    throw new UsageError(`The token from ${variable ?? 'gh'} holds a space or another character that no token has.`);
  }
  return token || undefined;
}

async function fromGh(host: string, env: Env): Promise<string | undefined> {
  const ended = await runProgram({
    command: ['gh', 'auth', 'token', '--hostname', host],
    env: { ...env, PATH: env.PATH?.split(delimiter).filter(isAbsolute).join(delimiter) },
    timeoutMs: GH_TIMEOUT_MS,
  }).catch(() => undefined);
  return ended?.exitCode === 0 ? ended.stdout.toString().trim() : undefined;
}

export function howToGiveToken({ type, host, tokenVariables }: RepoAddress): string {
  const variables = tokenVariables.join(' or ') || `forges.${host}.tokenEnv and the variable that it names`;
  return `Set ${variables}${type === 'github' ? ', or log in with gh auth login' : ''}.`;
}
