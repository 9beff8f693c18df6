import { realpathSync, rmSync } from 'node:fs';
import { basename, join, normalize } from 'node:path';
import { ToolError, UsageError } from '../../domain/errors';
import { checkImage, MAX_IMAGE_BYTES } from '../../domain/models/images';
import { quote } from '../../domain/text/shell';
import { isWithin } from '../sandbox/paths';
import type { Workspace } from '../workspace/types';
import { readBytes } from './files';
import type { Call, ToolResult } from './types';
import { nameOfCall } from './types';

const COPY_TIMEOUT_MS = 10_000;

export function imageResult(path: string, bytes: Buffer): ToolResult {
  try {
    const { mediaType, width, height } = checkImage(path, bytes);
    const image = { name: basename(path), mediaType, data: bytes.toString('base64') };
    return { text: `An image of ${width} by ${height} pixels.`, images: [image] };
  } catch (error) {
    throw error instanceof UsageError ? new ToolError(error.message) : error;
  }
}

/** A screenshot belongs in /tmp, where no commit takes it up. */
export function isTemporaryImage(path: string, workspaceDir: string): boolean {
  const inside = [workspaceDir, realpathSync.native(workspaceDir)].some((dir) => isWithin(dir, path));
  return !inside && /^\/(var\/)?tmp\/.*\.(png|jpe?g|gif|webp)$/i.test(normalize(path));
}

/** The sandbox has a /tmp of its own, so a command in it fetches the file, and can reach only what the seat's can. */
export async function readTemporaryImage(
  workspace: Workspace,
  path: string,
  { id, signal }: Call,
): Promise<ToolResult> {
  const copy = join(realpathSync.native(workspace.scratchDir), nameOfCall('image', id));
  const command = `head -c ${MAX_IMAGE_BYTES + 1} ${quote(path)} > ${quote(copy)}`;
  try {
    const { exitCode, output } = await (await workspace.sandbox()).run({ command, timeoutMs: COPY_TIMEOUT_MS, signal });
    const bytes = exitCode === 0 && readBytes(copy, path)?.bytes;
    if (!bytes) throw new ToolError(`${path} cannot be read. ${output}`.trim());
    return imageResult(path, bytes);
  } finally {
    rmSync(copy, { force: true, recursive: true });
  }
}
