// An image's bytes are stored once with its run. Tasks, signals, journals and transcripts hold only a tag, as text.
import { UsageError } from '../errors';

/** The least that any provider takes is 5 MiB as base64, and 8,000 pixels a side. */
export const MAX_IMAGE_BYTES = 3.75 * 2 ** 20;
export const MAX_IMAGE_SIDE = 8000;

/** For one task or reply. */
export const MAX_ATTACHED = 8;
export const MAX_ATTACHED_BYTES = 10 * 2 ** 20;

export const ID_LENGTH = 16;
const MAX_NAME_LENGTH = 80;
const TAG = new RegExp(`\\[image ([0-9a-f]{${ID_LENGTH}}): ([^\\]\\n]{1,${MAX_NAME_LENGTH}})\\]`, 'g');

export interface Image {
  /** The start of the SHA-256 of its bytes. */
  id: string;
  name: string;
  mediaType: string;
  width: number;
  height: number;
  bytes: number;
}

export function imageTag(name: string, id: string): string {
  return `[image ${id}: ${name.slice(-MAX_NAME_LENGTH).replace(/[^\p{L}\p{M}\p{N} ._-]/gu, '_') || 'unnamed'}]`;
}

/** Each image once, in order. */
export function tagsIn(text: string): Pick<Image, 'id' | 'name'>[] {
  const tags = [...text.matchAll(TAG)].map(([, id = '', name = '']) => [id, { id, name }] as const);
  return [...new Map(tags).values()];
}

type Header = Pick<Image, 'mediaType' | 'width' | 'height'>;

/** By the content, since providers refuse an image whose stated type is wrong. Nothing, for any other file. */
export function imageHeader(bytes: Uint8Array): Header | undefined {
  try {
    const header = readHeader(new DataView(bytes.buffer, bytes.byteOffset, bytes.length));
    return header && header.width > 0 && header.height > 0 ? header : undefined;
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Refuses what some provider would. */
export function checkImage(name: string, bytes: Uint8Array): Header {
  const header = imageHeader(bytes);
  if (!header) throw new UsageError(`${name} is not a PNG, JPEG, GIF or WebP image.`);
  if (bytes.length > MAX_IMAGE_BYTES) {
    throw new UsageError(
      `${name} is larger than ${MAX_IMAGE_BYTES / 2 ** 20} MiB. Crop it, scale it down or save it as JPEG.`,
    );
  }
  const { width, height } = header;
  if (Math.max(width, height) <= MAX_IMAGE_SIDE) return header;
  throw new UsageError(
    `${name} is ${width} by ${height} pixels, and a side may have ${MAX_IMAGE_SIDE}. Crop it or scale it down.`,
  );
}

function readHeader(view: DataView): Header | undefined {
  const has = (at: number, text: string): boolean =>
    [...text].every((it, n) => view.getUint8(at + n) === it.charCodeAt(0));
  if (has(0, '\x89PNG\r\n\x1a\n'))
    return { mediaType: 'image/png', width: view.getUint32(16), height: view.getUint32(20) };
  if (has(0, 'GIF87a') || has(0, 'GIF89a')) {
    return { mediaType: 'image/gif', width: view.getUint16(6, true), height: view.getUint16(8, true) };
  }
  if (has(0, '\xff\xd8\xff')) return jpegHeader(view);
  if (!has(0, 'RIFF') || !has(8, 'WEBPVP8')) return undefined;
  const bits = (at: number, skip: number, count: number): number => (view.getUint32(at, true) >>> skip) % 2 ** count;
  const [width, height] = has(15, 'X')
    ? [bits(24, 0, 24) + 1, bits(26, 8, 24) + 1]
    : has(15, 'L')
      ? [bits(21, 0, 14) + 1, bits(21, 14, 14) + 1]
      : [bits(26, 0, 14), bits(26, 16, 14)];
  return { mediaType: 'image/webp', width, height };
}

/** The size is in the first segment that starts a frame. */
function jpegHeader(view: DataView): Header | undefined {
  for (let at = 2; view.getUint8(at) === 0xff;) {
    const marker = view.getUint8(at + 1);
    if (marker >> 4 === 0xc && ![0xc4, 0xc8, 0xcc].includes(marker)) {
      return { mediaType: 'image/jpeg', height: view.getUint16(at + 5), width: view.getUint16(at + 7) };
    }
    at += marker === 0xff ? 1 : 2 + view.getUint16(at + 2);
  }
  return undefined;
}
