import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Env } from '../../domain/config';
import type { GateCommands } from '../../domain/gate';
import type { Home } from '../../infra/home';
import { openSandbox } from '../jobs/sandbox';
import type { Sandbox, SandboxSpec } from '../jobs/types';
import { readRecord, removeFolder, writeAtomically } from './files';
import { postgres } from './postgres';
import { redis } from './redis';
import type { WorkspaceParts } from './workspace';

const START_TIMEOUT_MS = 120_000;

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

const SERVICES: Record<NonNullable<GateCommands['services']>[number], Service<unknown>> = { postgres, redis };

/**
 * Opens a sandbox and returns once its services take connections. A database's superuser can run programs, so each
 * runs inside the sandbox like any other command, and ends with it.
 */
export async function openWithServices(parts: WorkspaceParts, purpose: string, spec: SandboxSpec): Promise<Sandbox> {
  const planned = [];
  for (const name of new Set(parts.commands.services)) {
    const [service, places] = [SERVICES[name], placesOf(parts, name, purpose)];
    let plan = await readRecord(places.record);
    if (!plan) {
      // A supervisor keeps the variables that it started with, and one that is there lacks this service's URL.
      await endEarlier(spec);
      plan = await service.plan(parts.home, parts.site.env);
      await writeAtomically(places.record, JSON.stringify(plan));
    }
    planned.push({ id: `septet-${name}`, service, plan, ...places });
  }
  const sandbox = await openSandbox({
    ...spec,
    env: planned.reduce((env, { service, plan }) => ({ ...env, ...service.variables(plan) }), spec.env),
    readable: [...spec.readable, ...planned.flatMap(({ service, plan }) => service.paths(plan))],
  });
  try {
    for (const { id, service, plan, record, dataDir } of planned) {
      await sandbox.start({ id, ...service.job(plan, dataDir), service: true });
      const { outcome, output } = await sandbox.wait(id, { pattern: service.ready, timeoutMs: START_TIMEOUT_MS });
      if (outcome === 'ready') continue;
      // The port may have been taken in the meantime, so the next attempt chooses again.
      await rm(record, { force: true });
      throw new Error(`The workspace's ${service.title} did not start:\n${output}`);
    }
    return sandbox;
  } catch (error) {
    sandbox.detach();
    throw error;
  }
}

/** For after their sandbox has been closed. */
export async function dropServices(parts: WorkspaceParts, purpose: string): Promise<void> {
  for (const name of Object.keys(SERVICES)) {
    const { record, dataDir } = placesOf(parts, name, purpose);
    await rm(record, { force: true });
    await removeFolder(dataDir);
  }
}

function placesOf({ checkout }: WorkspaceParts, name: string, purpose: string): { record: string; dataDir: string } {
  return {
    record: join(checkout.root, `${name}-${purpose}.json`),
    dataDir: join(checkout.scratchDir, `${name}-${purpose}`),
  };
}

/** Goes through the sandbox's own fence, so that an attempt can end only what came before it. */
export async function endEarlier(spec: SandboxSpec): Promise<void> {
  if (existsSync(spec.stateDir)) await (await openSandbox(spec)).close();
}
