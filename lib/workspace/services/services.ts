import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { GateCommands } from '../../../domain/gate/gate';
import { readRecord, saveRecord } from '../../../infra/save-file';
import { openSandbox } from '../../sandbox/sandbox';
import type { Sandbox, SandboxSpec } from '../../sandbox/types';
import { removeFolder } from '../files';
import type { WorkspaceParts } from '../parts';
import { postgres } from './postgres';
import { redis } from './redis';
import type { Service } from './types';

const START_TIMEOUT_MS = 120_000;

const SERVICES: Record<NonNullable<GateCommands['services']>[number], Service<unknown>> = { postgres, redis };

/**
 * Opens a sandbox and returns once its services take connections. A database's superuser can run programs, so each
 * runs inside the sandbox like any other command, and ends with it.
 */
export async function openWithServices(parts: WorkspaceParts, purpose: string, spec: SandboxSpec): Promise<Sandbox> {
  const planned = [];
  for (const name of new Set(parts.commands.services)) {
    const [service, places] = [SERVICES[name], placesOf(parts, name, purpose)];
    let plan = readRecord(places.record);
    if (!plan) {
      // A supervisor keeps the variables that it started with, and one that is there lacks this service's URL.
      await endEarlier(spec);
      plan = await service.plan(parts.home, parts.area.env);
      saveRecord(places.record, plan);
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
