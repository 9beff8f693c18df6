import { createReadStream } from 'node:fs';
import { basename } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { messageOf, UsageError } from '../domain/errors';
import { checkImage, imageTag, MAX_ATTACHED, MAX_ATTACHED_BYTES, MAX_IMAGE_BYTES } from '../domain/models/images';
import { imageId } from '../infra/store/images';
import type { Attachment } from './types';

export interface Attached {
  /** To be stored with the run before the text reaches it. */
  images: Uint8Array[];
  /** The text with a tag for each image. */
  tagged(text: string): string;
}

/** Reads and checks what a person attaches to one text. */
export async function readAttachments(attach?: readonly Attachment[]): Promise<Attached> {
  const files = await attachedFiles(attach);
  const tags = files.map(({ name, data }) => imageTag(name, imageId(data))).join('\n');
  return { images: files.map(({ data }) => data), tagged: (text) => (tags ? `${text}\n\n${tags}`.trimStart() : text) };
}

export async function attachedFiles(attach: readonly Attachment[] = []): Promise<Exclude<Attachment, string>[]> {
  if (!Array.isArray(attach)) throw new UsageError('attach takes a list of images.');
  if (attach.length > MAX_ATTACHED) throw new UsageError(`Attach at most ${MAX_ATTACHED} images at a time.`);
  const files = await Promise.all((attach as Attachment[]).map(fileOf));
  for (const { name, data } of files) checkImage(name, data);
  if (files.reduce((sum, { data }) => sum + data.length, 0) > MAX_ATTACHED_BYTES) {
    throw new UsageError(
      `The images take more than ${MAX_ATTACHED_BYTES / 2 ** 20} MiB together. Attach fewer or smaller ones.`,
    );
  }
  return files.map(({ name, data }) => ({ name: basename(name), data }));
}

async function fileOf(given: Attachment): Promise<{ name: string; data: Uint8Array }> {
  if (typeof given !== 'string') {
    if (typeof given?.name === 'string' && ArrayBuffer.isView(given.data)) return given;
    throw new UsageError("An attachment is a file's path, or { name, data } with the bytes of an image.");
  }
  try {
    // One byte past the limit is enough to refuse it, however large or endless it is.
    return { name: given, data: await buffer(createReadStream(given, { end: MAX_IMAGE_BYTES })) };
  } catch (error) {
    const cause = { ENOENT: 'does not exist', EISDIR: 'is a folder' }[(error as NodeJS.ErrnoException).code ?? ''];
    throw new UsageError(`${given} ${cause ?? `cannot be read (${messageOf(error)})`}. Attach an image file.`);
  }
}
