import { readFileSync } from 'node:fs';
import { messageOf, UsageError } from '../domain/errors';

/** A file that a person wrote, without its BOM. */
export function readText(path: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const notUtf8 = (error as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA';
    throw new UsageError(
      notUtf8 ? `${path} is not UTF-8. Save it as UTF-8.` : `${path} cannot be read: ${messageOf(error)}`,
    );
  }
}
