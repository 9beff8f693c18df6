import { UsageError } from '../../domain/errors';

export function portOf(text = '0'): number {
  if (/^\d+$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new UsageError(`--port takes a number up to 65535, not ${JSON.stringify(text)}.`);
}
