import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Workspace } from '../../lib/workspace/types';
import type { RunContext } from '../run/context';
import type { Duty } from './duty';
import type { Transcript } from './transcript';

export interface SeatWorkspace {
  workspace: Workspace;
  /** Tells this checkout from any other that has had its name, here or on another host. */
  place: string;
  /** The files that the transcript speaks of are gone, so the assignment must start again. */
  lost: boolean;
}

/** Finds the checkout as the assignment left it, or else makes a fresh one of the duty's commit. */
export async function openSeatWorkspace(
  { area, record }: RunContext,
  duty: Duty,
  transcript: Transcript,
  epoch: number,
): Promise<SeatWorkspace> {
  const { name, commit, keepsWork, built } = duty.checkout;
  const open = (): Promise<Workspace> =>
    area.openWorkspace({ name, commit, commands: record.setup.commands, epoch, built });
  const existed = area.hasWorkspace(name);
  let workspace = await open();
  if (!keepsWork) return { workspace, place: '', lost: false };

  const placeFile = join(workspace.stateDir, 'place');
  const known = existed ? await readFile(placeFile, 'utf8').catch(() => undefined) : undefined;
  const { opening } = transcript;
  if (known && (opening ? opening.place === known : (await workspace.head()) === commit)) {
    return { workspace, place: known, lost: false };
  }
  if (existed) {
    await workspace.remove();
    workspace = await open();
  }
  if (opening) await duty.restore?.(workspace);
  const place = randomUUID();
  // An attempt that was frozen here must not rename the checkout that its successor has since made and worked in.
  await writeFile(placeFile, place, { flag: 'wx' });
  return { workspace, place, lost: opening !== undefined };
}
