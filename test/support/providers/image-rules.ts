// What each provider refuses of images, from its documents and its users' reports.
import type { Dialect } from './streams';

const STARTS: Record<string, string> = {
  'image/png': 'iVBOR',
  'image/jpeg': '/9j/',
  'image/gif': 'R0lGO',
  'image/webp': 'UklGR',
};

/** The images of a request in any format, in order. */
export function imagesSent(value: any): { mediaType: string; data: string }[] {
  if (typeof value !== 'object' || !value) return [];
  if (Array.isArray(value.images)) {
    const typeOf = (data: string): string => Object.keys(STARTS).find((type) => data.startsWith(STARTS[type]!)) ?? '';
    return value.images.map((data: string) => ({ mediaType: typeOf(data), data }));
  }
  if (value.type === 'image') return [{ mediaType: value.source.media_type, data: value.source.data }];
  if (value.type !== 'image_url' && value.type !== 'input_image') return Object.values(value).flatMap(imagesSent);
  const [, mediaType = '', data = ''] = /^data:(.*?);base64,(.*)$/.exec(value.image_url.url ?? value.image_url) ?? [];
  return [{ mediaType, data }];
}

export function* imageComplaints(dialect: Dialect, body: any): Generator<string> {
  const images = imagesSent(body.messages ?? body.input);
  if (images.length === 0) return;
  if (dialect === 'deepseek' && body.model !== 'deepseek-flash') yield 'unknown variant `image_url`, expected `text`';
  if (dialect === 'mistral' && images.length > 8) yield 'Total number of images exceeds the maximum allowed of 8.';
  if (body.messages?.some((message: any) => message.role === 'tool' && imagesSent(message).length > 0)) {
    yield "Image URLs are only allowed for messages with role 'user'";
  }
  for (const { mediaType, data } of images) {
    if (!data.startsWith(STARTS[mediaType] ?? '?')) yield `Image does not match the provided media type ${mediaType}`;
    if (data.length > 5 * 2 ** 20) yield 'image exceeds 5 MB maximum';
  }
}
