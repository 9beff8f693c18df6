import {
  closeSync,
  existsSync,
  fchmodSync,
  mkdirSync,
  openSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import { saveFile } from '../../infra/save-file';
import type { Workspace } from '../workspace/types';
import { nameOfCall } from './call-name';
import { inFolder, readBytes, resolveFile } from './files';

/** What a call makes of a file, and what the model is told. */
export type Change = (old: Buffer | undefined) => { bytes: Buffer; text: string };

const Receipt = z.object({ text: z.string(), draft: z.string() });

/**
 * Changes each file whole or not at all, and once for each call. The receipt is saved before a draft is renamed over
 * the file, so after a crash a receipt whose draft is still there means "not yet", and any other means "done".
 */
export class FileWriter {
  constructor(
    private readonly workspace: Pick<Workspace, 'dir' | 'stateDir' | 'objection'>,
    private readonly fence: () => Promise<void>,
  ) {}

  async write(callId: string, path: string, change: Change): Promise<string> {
    const { dir, stateDir } = this.workspace;
    const receiptFile = join(stateDir, 'writes', nameOfCall('write', callId));
    if (!existsSync(receiptFile)) await this.refuseHarm(path, change);
    await this.fence();
    // Nothing is awaited from here on, so no other call of this process comes between the fence and the write.
    if (existsSync(receiptFile)) {
      const receipt = Receipt.parse(JSON.parse(readFileSync(receiptFile, 'utf8')));
      const draft = resolveFile(dir, receipt.draft);
      if (!existsSync(draft)) return receipt.text;
      rmSync(receiptFile);
      rmSync(draft);
    }

    const file = resolveFile(dir, path);
    const old = readBytes(file, path);
    const { bytes, text } = change(old?.bytes);
    const draftName = `.septet-${nameOfCall('draft', callId)}`;
    inFolder(file, { create: true }, (folder, name) => {
      const draft = join(folder, draftName);
      rmSync(draft, { force: true });
      create(draft, bytes, old?.mode);
      mkdirSync(dirname(receiptFile), { recursive: true });
      saveFile(receiptFile, JSON.stringify({ text, draft: join(dirname(file), draftName) }));
      renameSync(draft, join(folder, name));
    });
    return text;
  }

  private async refuseHarm(path: string, change: Change): Promise<void> {
    const { workspace } = this;
    const file = resolveFile(workspace.dir, path);
    const old = readBytes(file, path)?.bytes;
    const name = relative(realpathSync.native(workspace.dir), file);
    const objection = await workspace.objection(name, old, change(old).bytes);
    if (objection) throw new ToolError(`Nothing was written. ${objection}`);
  }
}

function create(path: string, bytes: Buffer, mode?: number): void {
  const file = openSync(path, 'wx');
  try {
    writeFileSync(file, bytes);
    if (mode !== undefined) fchmodSync(file, mode);
  } finally {
    closeSync(file);
  }
}
