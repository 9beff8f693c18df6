export interface BudgetInput {
  /** Every budget field that the client sent. Only positive integers count. */
  requested: readonly unknown[];
  cap: number;
  tokensPerSecond?: number;
  deadlineSeconds?: number;
}

/** The smallest budget that the client sent wins. The cap and the deadline only lower it, or fill it when none was sent. */
export function outputBudget({ requested, cap, tokensPerSecond, deadlineSeconds }: BudgetInput): number {
  const asked = requested.filter((value): value is number => Number.isInteger(value) && (value as number) > 0);
  const fitsDeadline = tokensPerSecond && deadlineSeconds !== undefined ? tokensPerSecond * deadlineSeconds : Infinity;
  return Math.max(1, Math.floor(Math.min(...asked, cap, fitsDeadline)));
}
