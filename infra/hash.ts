import { createHash, timingSafeEqual } from 'node:crypto';

/** SHA-256, as that many hex digits. */
export function digest(content: string | Uint8Array, length = 64): string {
  return createHash('sha256').update(content).digest('hex').slice(0, length);
}

export function isSameSecret(offered: string, secret: string): boolean {
  return timingSafeEqual(Buffer.from(digest(offered)), Buffer.from(digest(secret)));
}
