export interface BudgetInput {
  /** Every budget field that the client sent. Only positive integers count. */
  requested: readonly unknown[];
  cap: number;
  tokensPerSecond?: number;
  deadlineSeconds?: number;
}

const EFFORTS = ['minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

/** The first of a model's levels of reasoning that is as high as `wanted`, or else its highest. */
export function nearestEffort(wanted: string | undefined, offered: readonly string[]): string | undefined {
  if (!wanted) return undefined;
  const levels = EFFORTS.filter((level) => offered.includes(level));
  return levels.find((level) => EFFORTS.indexOf(level) >= EFFORTS.indexOf(wanted)) ?? levels.at(-1);
}

/** The smallest budget that the client sent wins. The cap and the deadline only lower it, or fill it when none was sent. */
export function outputBudget({ requested, cap, tokensPerSecond, deadlineSeconds }: BudgetInput): number {
  const asked = requested.filter((value): value is number => Number.isInteger(value) && (value as number) > 0);
  const fitsDeadline = tokensPerSecond && deadlineSeconds !== undefined ? tokensPerSecond * deadlineSeconds : Infinity;
  return Math.max(1, Math.floor(Math.min(...asked, cap, fitsDeadline)));
}
