import { z } from 'zod';

const MILLISECONDS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 } as const;
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/;
const EXPECTED = 'expected a duration such as 500ms, 15s or 25m';

/** A duration as people write it. It stays text, so that it can be shown as it was written. */
export const DurationText = z.string({ error: EXPECTED }).regex(DURATION, EXPECTED);

export function toMilliseconds(text: string): number {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  return Math.round(Number(amount) * MILLISECONDS[unit as keyof typeof MILLISECONDS]);
}

/** A duration, parsed to milliseconds. */
export const Duration = DurationText.transform(toMilliseconds);
