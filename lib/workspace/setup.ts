// A workspace's dependencies, and the lasting sandbox that is started with them.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { commandTimeoutMs } from '../../domain/gate/gate';
import { readRecord } from '../../infra/save-file';
import { commandUnlessTrouble } from '../sandbox/machine-trouble';
import type { CommandResult, Layer, Sandbox } from '../sandbox/types';
import type { Commands } from './commands';
import { isLikelyLayered, provideDependencies } from './dependencies/provide';
import type { WorkspaceParts } from './parts';

interface SetupRecord {
  command?: string;
  commit: string;
  failure?: CommandResult;
  /** The operator's `hosts` at the time. */
  hosts?: string[];
}

export class Setup {
  private readonly file: string;
  private stopping = new AbortController();
  private settingUp?: Promise<CommandResult | undefined>;
  private opening?: Promise<Sandbox>;
  private warming?: Promise<Sandbox | undefined>;

  constructor(
    private readonly parts: WorkspaceParts,
    private readonly commands: Commands,
  ) {
    this.file = join(parts.checkout.root, 'setup.json');
  }

  run(signal?: AbortSignal): Promise<CommandResult | undefined> {
    const interruption = AbortSignal.any([this.stopping.signal, this.parts.signal, signal].filter((one) => !!one));
    return (this.settingUp ??= this.runOnce(interruption).catch((error: unknown) => {
      this.settingUp = undefined;
      throw error;
    }));
  }

  /** Needed before a second sandbox starts beside the lasting one, and before Septet itself looks into a layer. */
  async runWithCopies(signal?: AbortSignal, which?: (layer: Layer) => boolean): Promise<void> {
    await this.run(signal);
    if (!this.parts.layers.areWhole()) this.settingUp = undefined;
    await this.run(signal);
    await this.flatten(which);
  }

  async flatten(which: (layer: Layer) => boolean = () => true): Promise<void> {
    const { area, layers, signal } = this.parts;
    if (!layers.list().some(which)) return;
    const sandbox = await this.commands.open();
    const run = (command: string): Promise<CommandResult> =>
      commandUnlessTrouble(area.dir, () => sandbox.run({ command, timeoutMs: this.commands.timeoutMs, signal }));
    await layers.flatten(which, run).finally(() => sandbox.detach());
  }

  sandbox(): Promise<Sandbox> {
    return (this.opening ??= this.startSandbox().catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    }));
  }

  warmUp(): void {
    // A sandbox gets its layers when it starts, so one that starts before setup would have to start again.
    if (!existsSync(this.file) && isLikelyLayered(this.parts.area)) return;
    this.warming ??= this.commands.open().catch(() => undefined);
  }

  /** Ends a setup or a start that is under way, which would otherwise open its sandbox after the others were closed. */
  async interrupt(): Promise<void> {
    this.stopping.abort(new Error("The workspace's commands were ended."));
    await Promise.allSettled([this.settingUp, this.opening, this.warming]);
    this.stopping = new AbortController();
  }

  detach(): void {
    for (const held of [this.opening, this.warming]) held?.then((sandbox) => sandbox?.detach()).catch(() => undefined);
    this.opening = this.warming = undefined;
  }

  private async runOnce(signal: AbortSignal): Promise<CommandResult | undefined> {
    const { area, checkout, commands, layers, moved } = this.parts;
    const [command, commit] = [commands.setup, await checkout.head()];
    const last = readRecord<SetupRecord>(this.file);
    const { hosts } = this.parts.repoSettings;
    // A setup that failed gets another try on the next commit, or with other hosts allowed, which may have mended it.
    const isSameTry = last?.commit === commit && String(last.hosts ?? []) === String(hosts);
    const isWhole = last && layers.areWhole();
    if (isWhole && last.command === command && (!last.failure || isSameTry)) return last.failure;
    if (last && !isWhole) await this.closeSandboxes();
    await (isWhole ? this.flatten() : layers.drop());

    // Every command waits for the first setup. After that, the sandbox may have jobs, and must not start again.
    const mayLayer = !last && this.parts.mayLayer;
    const { dir, scratchDir, stateDir } = checkout;
    const runSetup = (text: string): Promise<CommandResult> =>
      commandUnlessTrouble(area.dir, () => this.commands.setup(text, signal));
    const request = { area, commands, moved, dir, scratchDir, stateDir, runSetup, ...(mayLayer && { layers }) };
    const failure = command ? await checkout.withoutCommitting(() => provideDependencies(request)) : undefined;
    if (layers.list().length > 0) await this.closeSandboxes();
    await checkout.fence.write(this.file, JSON.stringify({ command, commit, failure, hosts } satisfies SetupRecord));
    return failure;
  }

  /** A sandbox keeps the layers that it started with. */
  private async closeSandboxes(): Promise<void> {
    await this.warming;
    await this.commands.stop();
    this.warming = undefined;
    if (existsSync(this.file)) this.opening = undefined;
  }

  private async startSandbox(): Promise<Sandbox> {
    await this.run();
    const sandbox = (await this.warming) ?? (await this.commands.open());
    const { built, commands, signal } = this.parts;
    if (built && commands.build) {
      const timeoutMs = commandTimeoutMs(commands);
      await sandbox.run({ id: 'build', command: commands.build, env: { CI: 'true' }, timeoutMs, signal });
    }
    return sandbox;
  }
}
