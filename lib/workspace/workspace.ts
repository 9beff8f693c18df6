import { isAscii, isUtf8 } from 'node:buffer';
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { readRecord } from '../../infra/save-file';
import type { CommandResult, Layer, Sandbox } from '../sandbox/types';
import { Commands } from './commands';
import { buildToKeep, GO_BUILD, keepBuild } from './dependencies/builds';
import type { Layers } from './dependencies/layers';
import { returnDependencies } from './dependencies/spare';
import { mergeInto } from './git/merge';
import { putAside } from './git/put-aside';
import { runHooks, type HookOutcome } from './hooks';
import type { WorkspaceParts } from './parts';
import { copySuppliedFiles } from './repo-settings';
import { closeSandboxesUnder } from './sandboxes';
import { savedHooks } from './saved-hooks';
import { Setup } from './setup';
import type { Workspace } from './types';

/** Exists while hooks run. */
interface HooksRecord {
  tree: string;
  epoch: number;
}

export async function openWorkspace(parts: WorkspaceParts): Promise<Workspace> {
  const { area, repoSettings, checkout, commit } = parts;
  if (!checkout.exists()) {
    // Commands of a workspace that was deleted would go on in a folder that is no longer there.
    await closeSandboxesUnder(parts.jobsDir);
    if (existsSync(checkout.root) && !checkout.exists()) await checkout.remove();
    await checkout.create(commit, (dir) => copySuppliedFiles(area.source, repoSettings.files, dir));
  }
  await checkout.open();
  const workspace = new LocalWorkspace(parts);
  await workspace.takeOver();
  return workspace;
}

class LocalWorkspace implements Workspace {
  readonly dir: string;
  readonly stateDir: string;
  readonly scratchDir: string;
  readonly layers: Layers;
  private readonly commands: Commands;
  private readonly epoch: number;
  private readonly hooksFile: string;
  private readonly setup: Setup;
  /** Files that a commit was rejected for, since they may be work or mere output. A new attempt asks again. */
  private readonly asked = new Set<string>();

  constructor(private readonly parts: WorkspaceParts) {
    this.commands = new Commands(parts);
    this.hooksFile = join(parts.checkout.root, 'running-hooks.json');
    this.setup = new Setup(parts, this.commands);
    this.epoch = parts.epoch;
    this.layers = parts.layers;
    ({ dir: this.dir, stateDir: this.stateDir, scratchDir: this.scratchDir } = parts.checkout);
  }

  /** Ends what an earlier attempt was killed in the middle of. */
  async takeOver(): Promise<void> {
    const running = readRecord<HooksRecord>(this.hooksFile);
    if (running && running.epoch < this.epoch) await this.cleanUpAfterHooks();
  }

  setUp(signal?: AbortSignal): Promise<CommandResult | undefined> {
    return this.setup.run(signal);
  }

  sandbox(): Promise<Sandbox> {
    return this.setup.sandbox();
  }

  warmUp(): void {
    this.setup.warmUp();
  }

  async reveal(text: string): Promise<void> {
    const names = new Set(text.split(/[/\s]/));
    const isNamed = ({ at }: Layer): boolean => at.startsWith(`${this.dir}/`) && names.has(basename(at));
    if (this.layers.list().some(isNamed)) await this.setup.runWithCopies(undefined, isNamed);
  }

  async install(command: { id: string; command: string; signal?: AbortSignal }): Promise<CommandResult> {
    this.refuseIfSuperseded();
    await this.setup.runWithCopies(command.signal);
    return this.commands.install(command);
  }

  head(): Promise<string> {
    return this.parts.checkout.head();
  }

  async commit(options: Parameters<Workspace['commit']>[0]): ReturnType<Workspace['commit']> {
    const { checkout } = this.parts;
    this.refuseIfSuperseded();
    if (existsSync(this.hooksFile)) await this.cleanUpAfterHooks();
    const aside = await this.putAside();
    if (aside) return { rejected: aside };
    const head = await checkout.head();
    const unchanged = await checkout.clone.line(['rev-parse', `${head}^{tree}`]);
    let { message } = options;
    let { tree, refusal } = await checkout.writeTree((paths) => {
      const isNews = paths.some((path) => !this.asked.has(path));
      for (const path of paths) this.asked.add(path);
      return isNews;
    });
    if (options.hooks && tree !== unchanged && !refusal) {
      const outcome = await this.runHooks({ ...options, head, tree });
      if (outcome && 'rejected' in outcome) return { rejected: outcome.rejected };
      if (outcome) [message, { tree, refusal }] = [outcome.message, await checkout.writeTree(() => false)];
    }
    refusal ??= await this.parts.markers.objections(head, tree);
    if (refusal) return { rejected: refusal };
    const isDraft = head === options.replaces;
    if (tree === unchanged && !isDraft) return { commit: head };
    const parents = isDraft ? (await checkout.clone.line(['rev-parse', `${head}^@`])).split('\n') : head;
    message = await this.parts.markers.reword(message);
    const commit = await checkout.clone.commitTree(tree, parents, message, { deliverable: true });
    this.refuseIfSuperseded();
    await checkout.moveHead(commit);
    return { commit };
  }

  async snapshot(message: string, { forBranch = false } = {}): Promise<string> {
    const { checkout, markers } = this.parts;
    const commit = await checkout.snapshot(message);
    return forBranch ? markers.putBackSpoiled(commit, await checkout.head()) : commit;
  }

  async putAside(): Promise<string | undefined> {
    return putAside(this.parts.checkout.viewDir, await this.head());
  }

  async takeBack(): Promise<void> {
    await this.stop();
    if (await this.putAside()) await this.parts.checkout.takeBack();
  }

  peek(): Promise<string> {
    return this.parts.checkout.peek();
  }

  async refusal(): Promise<string | undefined> {
    return (await this.parts.checkout.writeTree()).refusal;
  }

  async objection(path: string, before: Buffer | undefined, after: Buffer): Promise<string | undefined> {
    const encoding = isAscii(after) ? undefined : await this.parts.checkout.encodingOf(path);
    // Git would read the UTF-8 as that encoding, and store other characters than were meant.
    if (encoding && !/^utf-?8$/i.test(encoding) && isUtf8(after)) {
      return `.gitattributes keeps ${path} in ${encoding}, and file tools write UTF-8. Write it through iconv.`;
    }
    return this.parts.markers.objection(path, before, after);
  }

  claim(paths: string[]): void {
    this.parts.checkout.leftovers.claim(paths);
  }

  async merge(change: { from: string; to: string; label: string }): Promise<{ conflicts: string[] }> {
    this.refuseIfSuperseded();
    const conflicts = await mergeInto(this.parts.checkout, change);
    await this.restoreSuppliedFiles();
    return { conflicts };
  }

  detach(): void {
    this.setup.detach();
  }

  async stop(): Promise<void> {
    await this.setup.interrupt();
    if (!this.superseded) await this.commands.stop();
    this.detach();
  }

  async retire({ built }: { built: boolean }): Promise<void> {
    const entryDir = built && this.parts.commit === this.parts.area.trusted && (await buildToKeep(this.parts, this));
    const keep = async (dir: string): Promise<void> => {
      await this.setup.flatten(({ at }) => at.endsWith(GO_BUILD));
      await this.stop();
      await keepBuild(dir, this);
    };
    // The tests may have left anything in those folders, and a build that is not kept costs only time.
    if (entryDir) await keep(entryDir).catch(() => undefined);
    await this.stop();
    await returnDependencies(this);
  }

  async remove(): Promise<void> {
    await this.stop();
    if (!this.superseded) await this.parts.checkout.remove();
  }

  /** A worker that was frozen and has been replaced must not change what its successor works on. */
  private get superseded(): boolean {
    return this.parts.checkout.fence.superseded;
  }

  private refuseIfSuperseded(): void {
    if (this.superseded) throw new Error('A later attempt has taken over this workspace.');
  }

  private async runHooks(run: {
    head: string;
    tree: string;
    message: string;
    signal?: AbortSignal;
  }): Promise<HookOutcome | undefined> {
    const { checkout } = this.parts;
    const hooks = savedHooks(checkout.clone);
    if (!hooks) return undefined;
    await this.setup.runWithCopies(run.signal);
    await checkout.fence.write(
      this.hooksFile,
      JSON.stringify({ tree: run.tree, epoch: this.epoch } satisfies HooksRecord),
    );
    try {
      await checkout.writeView(run.head, run.tree);
      const outcome = await runHooks({ ...run, hooks, checkout, commands: this.commands });
      if (outcome.filesAreWhole) {
        await checkout.undoStoredForms(run.tree);
        await rm(this.hooksFile);
      }
      return outcome;
    } finally {
      if (!this.superseded) await this.cleanUpAfterHooks();
    }
  }

  /** A hook that is cut off may have the work in a stash, which is thrown away. So the files go back to what it was given. */
  private async cleanUpAfterHooks(): Promise<void> {
    const { checkout } = this.parts;
    await this.commands.endHooks();
    const unfinished = readRecord<HooksRecord>(this.hooksFile);
    if (unfinished) {
      await checkout.switchFiles(unfinished.tree, unfinished.tree);
      await this.restoreSuppliedFiles();
    }
    await checkout.writeView(await checkout.head());
    await rm(this.hooksFile, { force: true });
  }

  /** For after git has written files: one that stands in for a committed file is then back at the committed version. */
  private restoreSuppliedFiles(): Promise<void> {
    return copySuppliedFiles(this.parts.area.source, this.parts.repoSettings.files, this.dir);
  }
}
