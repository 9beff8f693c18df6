/** Node fires a longer timer at once, and people write `999d` for never. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function after(ms: number, act: () => void): NodeJS.Timeout {
  return setTimeout(act, Math.min(Math.max(0, ms), LONGEST_TIMER_MS));
}
