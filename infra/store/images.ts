import { ID_LENGTH } from '../../domain/models/images';
import { digest } from '../hash';
import type { Blobs } from './blobs';

/** How an image's name among the blobs starts. */
export const IMAGE = 'image:';

export function imageId(bytes: Uint8Array): string {
  return digest(bytes, ID_LENGTH);
}

export async function saveImages(blobs: Blobs, runId: string, images: readonly Uint8Array[]): Promise<void> {
  for (const bytes of images) await blobs.put(runId, IMAGE + imageId(bytes), Buffer.from(bytes));
}

export function readImage(blobs: Blobs, runId: string, id: string): Promise<Buffer | undefined> {
  return blobs.get(runId, IMAGE + id);
}
