import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { toMilliseconds } from '../../domain/duration';
import { isGitUrl } from '../../infra/git';
import type { Home } from '../../infra/home';
import type { CommandResult, Sandbox, SandboxSpec } from '../jobs/types';
import type { Checkout } from './checkout';
import { readRecord, removeFolder, temporaryBeside, writeAtomically } from './files';
import { runHooks } from './hooks';
import { mergeInto } from './merge';
import { openSandbox } from './pending';
import { closeSandboxesUnder, sandboxDir } from './sandboxes';
import { copySuppliedFiles, type Supplies } from './supplies';
import type { Site, Workspace, WorkspaceOptions } from './types';

const DEFAULT_TIMEOUT = '20m';

interface Parts extends WorkspaceOptions {
  site: Site;
  home: Home;
  supplies: Supplies;
  checkout: Checkout;
  /** Outlives the checkout, with the jobs' logs. */
  jobsDir: string;
}

export async function openWorkspace(parts: Parts): Promise<Workspace> {
  const { site, supplies, checkout } = parts;
  const workspace = new LocalWorkspace(parts);
  if (existsSync(checkout.root) && !checkout.exists()) await workspace.remove();
  if (!checkout.exists()) {
    // Commands of a workspace that was deleted would go on in a folder that is no longer there.
    await workspace.stop();
    await checkout.create(parts.commit, (dir) => copySuppliedFiles(site.source, supplies.files, dir));
  }
  return workspace;
}

class LocalWorkspace implements Workspace {
  readonly dir: string;
  readonly stateDir: string;
  readonly scratchDir: string;
  private settingUp?: Promise<CommandResult | undefined>;
  private opening?: Promise<Sandbox>;

  constructor(private readonly parts: Parts) {
    ({ dir: this.dir, stateDir: this.stateDir, scratchDir: this.scratchDir } = parts.checkout);
  }

  setUp(signal?: AbortSignal): Promise<CommandResult | undefined> {
    return (this.settingUp ??= this.provideDependencies(signal).catch((error: unknown) => {
      this.settingUp = undefined;
      throw error;
    }));
  }

  sandbox(): Promise<Sandbox> {
    return (this.opening ??= this.startSandbox().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    }));
  }

  async install(command: { id: string; command: string; signal?: AbortSignal }): Promise<CommandResult> {
    const purpose = `install-${createHash('sha256').update(command.id).digest('hex').slice(0, 12)}`;
    return this.runWithNetwork(purpose, command);
  }

  head(): Promise<string> {
    return this.parts.checkout.head();
  }

  async commit(options: Parameters<Workspace['commit']>[0]): ReturnType<Workspace['commit']> {
    const { checkout } = this.parts;
    const head = await checkout.head();
    const unchanged = await checkout.clone.line(['rev-parse', `${head}^{tree}`]);
    let { message } = options;
    let tree = await checkout.writeTree();
    if (tree !== unchanged && options.hooks) {
      const sandbox = (): Promise<Sandbox> => this.sandbox();
      const outcome = await runHooks({ ...options, checkout, tree, sandbox, timeoutMs: this.timeoutMs });
      if (outcome && 'rejected' in outcome) return outcome;
      if (outcome) [message, tree] = [outcome.message, await checkout.writeTree()];
    }
    if (tree === unchanged) return { commit: head };
    const commit = await checkout.clone.commitTree(tree, head, message);
    await checkout.moveHead(commit);
    return { commit };
  }

  async snapshot(message: string): Promise<string> {
    const { checkout } = this.parts;
    return checkout.clone.commitTree(await checkout.writeTree(), await checkout.head(), message);
  }

  async merge(change: { from: string; to: string; label: string }): Promise<{ conflicts: string[] }> {
    const { site, supplies, checkout } = this.parts;
    const conflicts = await mergeInto(checkout, change);
    // A supplied file that stands in for a committed one has just been put back to the committed version.
    await copySuppliedFiles(site.source, supplies.files, this.dir);
    return { conflicts };
  }

  detach(): void {
    this.opening?.then(
      (sandbox) => sandbox.detach(),
      () => undefined,
    );
    this.opening = undefined;
  }

  async stop(): Promise<void> {
    await this.opening?.catch(() => undefined);
    this.detach();
    await closeSandboxesUnder(this.parts.jobsDir);
  }

  async remove(): Promise<void> {
    const { root } = this.parts.checkout;
    await this.stop();
    if (!existsSync(root)) return;
    // A crash in mid-removal must not leave half a checkout that passes for a whole one.
    const doomed = temporaryBeside(root);
    await rename(root, doomed);
    await removeFolder(doomed);
  }

  private get timeoutMs(): number {
    return toMilliseconds(this.parts.commands.timeout ?? DEFAULT_TIMEOUT);
  }

  private async provideDependencies(signal?: AbortSignal): Promise<CommandResult | undefined> {
    const { checkout, commands } = this.parts;
    const command = commands.setup;
    if (!command) return undefined;
    const file = join(checkout.root, 'setup.json');
    const done = await readRecord<{ command: string; failure?: CommandResult }>(file);
    if (done?.command === command) return done.failure;
    const result = await checkout.withoutCommitting(() => this.runWithNetwork('setup', { command, signal }));
    const failure = result.exitCode === 0 ? undefined : result;
    await writeAtomically(file, JSON.stringify({ command, failure }));
    return failure;
  }

  private async startSandbox(): Promise<Sandbox> {
    await this.setUp();
    return openSandbox(this.spec('commands'));
  }

  private async runWithNetwork(
    purpose: string,
    command: { id?: string; command: string; signal?: AbortSignal },
  ): Promise<CommandResult> {
    const spec = this.spec(purpose);
    const sandbox = await openSandbox({
      ...spec,
      network: 'setup',
      env: { ...spec.env, ...this.parts.supplies.setupEnv },
    });
    try {
      const result = await sandbox.run({ ...command, timeoutMs: this.timeoutMs });
      await sandbox.close();
      return result;
    } finally {
      sandbox.detach();
    }
  }

  private spec(purpose: string): SandboxSpec {
    const { site, home, supplies, checkout, jobsDir, epoch } = this.parts;
    return {
      dir: this.dir,
      stateDir: sandboxDir(jobsDir, purpose),
      mode: site.config.sandbox.mode,
      network: site.config.sandbox.network,
      env: supplies.env,
      readable: [checkout.viewDir, join(checkout.clone.gitDir, 'objects')],
      writable: [this.scratchDir],
      hidden: [home.dir, site.dir, ...(isGitUrl(site.source) ? [] : [site.source])],
      secrets: supplies.secrets,
      epoch,
    };
  }
}
