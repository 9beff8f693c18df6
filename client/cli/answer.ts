import type { Receipt } from '../../domain/questions/questions';
import type { RunView } from '../../domain/run/run-view';
import type { Invocation } from './invocation';
import { lookOf, print, printJson } from './output';
import { lastShown } from './shown';
import { receiptLines } from './terminal/notices';

/** The open question's id, if the person can be taken to have read it. A first plan has no earlier one to be mistaken for. */
export function readQuestion({ runId, question, plan }: RunView): string | undefined {
  const isFirstPlan = question?.kind === 'plan' && plan?.revision === 1;
  return isFirstPlan || question?.id === lastShown(runId) ? question?.id : undefined;
}

export function showReceipt(receipt: Receipt, { json }: Invocation): number {
  if (json) printJson(receipt);
  else print(receiptLines(receipt, lookOf()));
  return receipt.outcome === 'ignored' ? 1 : 0;
}
