import type { Message } from '../../domain/models/conversation';
import type { Image } from '../../domain/models/images';
import type { ResolvedModel } from '../../domain/models/providers';
import type { ModelRequest } from './types';

/** Past 20 images Claude takes only small ones, and Gemini takes no request above 20 MB. */
const MAX_IMAGES = 20;
const MAX_BYTES = 12 * 2 ** 20;

const CANNOT_SEE = 'you cannot be shown images. Do not guess what it shows; say so if it matters';
const NO_ROOM = 'it was left out to make room for later ones';

export function imagesIn(message: Message): Image[] {
  return message.role === 'assistant' ? [] : (message.images ?? []);
}

/** The conversation with the images that `model` can be sent, and a line in the place of each of the others. */
export function withImagesFor(model: ResolvedModel, messages: readonly Message[], sees: boolean): readonly Message[] {
  const shown = sees ? thatFit(messages, model.quirks.maxImages ?? MAX_IMAGES) : [];
  return messages.map((message) => {
    if (imagesIn(message).length === 0) return message;
    const images = shown.filter((it) => it.message === message).map(({ image }) => image);
    const lines = imagesIn(message)
      .filter((image) => !images.includes(image))
      .map(({ name }) => `[The image ${name} is not here: ${sees ? NO_ROOM : CANNOT_SEE}.]`);
    return { ...message, images, text: [...lines, message.text].join('\n') };
  });
}

export async function readImages({ messages, readImage }: ModelRequest): Promise<Map<string, string>> {
  const data = new Map<string, string>();
  for (const id of new Set(messages.flatMap(imagesIn).map((image) => image.id))) {
    const bytes = await readImage?.(id);
    if (!bytes) throw new Error(`The image ${id} is no longer stored.`);
    data.set(id, bytes.toString('base64'));
  }
  return data;
}

interface Shown {
  message: Message;
  image: Image;
}

/**
 * Leaving an image out changes an earlier message, which costs the cache. So it is done seldom: when the room is full,
 * tools' images go until half of it is free. The person's go last.
 */
function thatFit(messages: readonly Message[], most: number): Shown[] {
  const shown: Shown[] = [];
  const over = (share: number): boolean =>
    shown.length > most * share || shown.reduce((sum, { image }) => sum + image.bytes, 0) > MAX_BYTES * share;
  for (const message of messages) {
    shown.push(...imagesIn(message).map((image) => ({ message, image })));
    if (!over(1)) continue;
    const earlier = shown.filter((it) => it.message.role === 'tool' && it.message !== message);
    while (earlier.length > 0 && over(0.5)) shown.splice(shown.indexOf(earlier.shift()!), 1);
    while (over(1)) shown.shift();
  }
  return shown;
}
