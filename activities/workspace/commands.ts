import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { toMilliseconds } from '../../domain/duration';
import { isGitUrl } from '../../infra/git';
import { openSandbox } from '../jobs/sandbox';
import type { CommandResult, Sandbox, SandboxSpec } from '../jobs/types';
import { readRecord, removeFolder, writeAtomically } from './files';
import { databasePaths, databaseUrl, planDatabase, startDatabase, type Database } from './postgres';
import { closeSandboxesUnder, sandboxDir } from './sandboxes';
import type { WorkspaceParts } from './workspace';

const DEFAULT_TIMEOUT = '20m';

/** The sandboxes of one workspace: a lasting one with its services, and one with the network for each install. */
export class Commands {
  readonly timeoutMs: number;
  private readonly databaseFile: string;
  private readonly databaseDir: string;

  constructor(private readonly parts: WorkspaceParts) {
    this.timeoutMs = toMilliseconds(parts.commands.timeout ?? DEFAULT_TIMEOUT);
    this.databaseFile = join(parts.checkout.root, 'postgres.json');
    this.databaseDir = join(parts.checkout.scratchDir, '.postgres');
  }

  async open(): Promise<Sandbox> {
    const spec = this.spec('commands');
    if (!this.parts.commands.services?.includes('postgres')) return openSandbox(spec);
    const database = (await readRecord<Database>(this.databaseFile)) ?? (await this.newDatabase(spec));
    const sandbox = await openSandbox({
      ...spec,
      env: { ...spec.env, DATABASE_URL: databaseUrl(database) },
      readable: [...spec.readable, ...databasePaths(database)],
    });
    try {
      await startDatabase(sandbox, database, this.databaseDir);
      return sandbox;
    } catch (error) {
      // The port may have been taken in the meantime, so the next attempt chooses again.
      sandbox.detach();
      await rm(this.databaseFile, { force: true });
      throw error;
    }
  }

  async setup(command: string, signal?: AbortSignal): Promise<CommandResult> {
    const spec = this.networkSpec('setup');
    await endEarlier(spec);
    const sandbox = await openSandbox(spec);
    try {
      const result = await sandbox.run({ command, timeoutMs: this.timeoutMs, signal });
      if (result.ending === 'lost' || result.ending === 'stopped') throw new Error('The setup command was cut off.');
      return result;
    } finally {
      await sandbox.close();
    }
  }

  /** An install whose wait is abandoned goes on, for a retry to find by its id. */
  async install(command: { id: string; command: string; signal?: AbortSignal }): Promise<CommandResult> {
    const purpose = `install-${createHash('sha256').update(command.id).digest('hex').slice(0, 12)}`;
    const sandbox = await openSandbox(this.networkSpec(purpose));
    try {
      const result = await sandbox.run({ ...command, timeoutMs: this.timeoutMs });
      await sandbox.close();
      return result;
    } finally {
      sandbox.detach();
    }
  }

  async stop(): Promise<void> {
    await closeSandboxesUnder(this.parts.jobsDir);
    await rm(this.databaseFile, { force: true });
    await removeFolder(this.databaseDir);
  }

  private async newDatabase(spec: SandboxSpec): Promise<Database> {
    // A supervisor keeps the variables that it started with, and one that is there lacks this database's URL.
    await endEarlier(spec);
    const database = await planDatabase(this.parts.home, this.parts.site.env);
    await writeAtomically(this.databaseFile, JSON.stringify(database));
    return database;
  }

  private networkSpec(purpose: string): SandboxSpec {
    const spec = this.spec(purpose);
    const network = spec.network === 'host' ? 'host' : 'setup';
    return { ...spec, network, env: { ...spec.env, ...this.parts.supplies.setupEnv } };
  }

  private spec(purpose: string): SandboxSpec {
    const { site, home, supplies, checkout, jobsDir, epoch, tied } = this.parts;
    return {
      dir: checkout.dir,
      stateDir: sandboxDir(jobsDir, purpose),
      ...site.config.sandbox,
      env: supplies.env,
      readable: [checkout.viewDir, join(checkout.clone.gitDir, 'objects')],
      writable: [checkout.scratchDir],
      hidden: [home.dir, site.dir, ...(isGitUrl(site.source) ? [] : [site.source])],
      secrets: supplies.secrets,
      epoch,
      tied,
    };
  }
}

/** Goes through the sandbox's own fence, so that an attempt can end only what came before it. */
async function endEarlier(spec: SandboxSpec): Promise<void> {
  if (existsSync(spec.stateDir)) await (await openSandbox(spec)).close();
}
