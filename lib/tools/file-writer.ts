import {
  closeSync,
  existsSync,
  fchmodSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import { saveFile } from '../../infra/save-file';
import { inFolder } from '../sandbox/paths';
import type { Workspace } from '../workspace/types';
import { Changes } from './changes';
import { resolveFile } from './files';
import { nameOfCall } from './types';

/** Makes a call's changes, and returns what the model is told. It may be run more than once. */
export type Plan = (changes: Changes) => string;

/** A draft beside a file, to be renamed over it. An empty one stands for a removal that is still to come. */
const Step = z.object({ draft: z.string(), name: z.string(), removes: z.boolean() });
type Step = z.infer<typeof Step>;
/** One that 0.1.0 wrote has a single `draft`, which does not say what it is for. */
const Receipt = z.object({ text: z.string(), draft: z.string().optional(), steps: z.array(Step).default([]) });

/**
 * Makes all of a call's changes or none, and makes them once. Every draft is written, then the receipt, and only then
 * does a file change. So after a crash, a call with a receipt needs only the drafts that are left, and any other
 * starts again.
 */
export class FileWriter {
  constructor(
    private readonly workspace: Pick<Workspace, 'dir' | 'stateDir' | 'objection' | 'claim'>,
    private readonly fence: () => Promise<void>,
  ) {}

  async write(callId: string, plan: Plan): Promise<string> {
    const { dir, stateDir } = this.workspace;
    const receiptFile = join(stateDir, 'writes', nameOfCall('write', callId));
    if (!existsSync(receiptFile)) await this.refuseHarm(plan);
    await this.fence();
    // Nothing is awaited from here on, so no other call of this process comes between the fence and the write.
    if (existsSync(receiptFile)) {
      const { text, draft, steps } = Receipt.parse(JSON.parse(readFileSync(receiptFile, 'utf8')));
      if (!draft || !existsSync(resolveFile(dir, draft))) {
        steps.filter((step) => existsSync(resolveFile(dir, step.draft))).forEach(take);
        return text;
      }
      rmSync(receiptFile);
      discard(draft);
    }

    const changes = new Changes(dir);
    const text = plan(changes);
    const root = realpathSync.native(dir);
    this.workspace.claim(changes.list().map(({ file }) => relative(root, file)));
    const steps = writeDrafts(changes, `.septet-${nameOfCall('draft', callId)}`);
    mkdirSync(dirname(receiptFile), { recursive: true });
    saveFile(receiptFile, JSON.stringify({ text, steps }));
    steps.forEach(take);
    return text;
  }

  private async refuseHarm(plan: Plan): Promise<void> {
    const { workspace } = this;
    const changes = new Changes(workspace.dir);
    plan(changes);
    const root = realpathSync.native(workspace.dir);
    for (const { file, before, after } of changes.list()) {
      const objection = after && (await workspace.objection(relative(root, file), before, after));
      if (objection) throw new ToolError(`Nothing was written. ${objection}`);
    }
  }
}

/** Whatever can go wrong with a folder goes wrong here, and then leaves nothing behind. */
function writeDrafts(changes: Changes, prefix: string): Step[] {
  const steps: Step[] = [];
  const newFolders: string[] = [];
  try {
    for (const { file, after, mode } of changes.list()) {
      const draft = join(dirname(file), `${prefix}_${steps.length}`);
      for (let folder = dirname(file); !existsSync(folder); folder = dirname(folder)) newFolders.push(folder);
      inFolder(draft, { create: true }, (folder, name) => {
        rmSync(join(folder, name), { force: true });
        steps.push({ draft, name: basename(file), removes: !after });
        create(join(folder, name), after ?? Buffer.alloc(0), mode);
      });
    }
    return steps;
  } catch (error) {
    for (const { draft } of steps) discard(draft);
    for (const folder of newFolders.filter(existsSync).sort((a, b) => b.length - a.length)) {
      inFolder(folder, {}, (parent, name) => rmdirSync(join(parent, name)));
    }
    throw error;
  }
}

function take({ draft, name, removes }: Step): void {
  inFolder(draft, {}, (folder, draftName) => {
    if (!removes) return renameSync(join(folder, draftName), join(folder, name));
    // In this order a crash leaves either the draft, or nothing to do.
    rmSync(join(folder, name), { force: true });
    rmSync(join(folder, draftName));
  });
}

function discard(draft: string): void {
  inFolder(draft, {}, (folder, name) => rmSync(join(folder, name), { force: true }));
}

function create(path: string, bytes: Buffer, mode?: number): void {
  const file = openSync(path, 'wx');
  try {
    writeFileSync(file, bytes);
    if (mode !== undefined) fchmodSync(file, mode);
    // A power cut after the rename could otherwise leave the file empty.
    fsyncSync(file);
  } finally {
    closeSync(file);
  }
}
