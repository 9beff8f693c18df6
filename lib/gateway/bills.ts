import type { Price } from '../../domain/config';
import type { Charge, Usage } from '../../domain/models/conversation';
import type { ResolvedModel } from '../../domain/models/providers';
import type { Draft } from './draft';
import { costOf, worstCost } from './usage';

/** What a model with no known price is taken to cost, until it has shown that it sends no bill. */
const DEAREST: Price = { input: 15, output: 75 };
/** The bill for a smaller request may be a least fee, which says nothing of the rate. */
const TELLING_TOKENS = 1000;
const REMEMBERED_BILLS = 10;

/** What one model's requests may cost and did cost, given what its provider has billed so far. */
export class Bills {
  /** Unknown before its first whole answer. */
  private sendsBills?: boolean;
  /** A router lists the price of its cheapest host, and bills that of the host that it chose. */
  private markups: number[] = [];

  private get markup(): number {
    return Math.max(1, ...this.markups);
  }

  worstCase(model: ResolvedModel, input: number, output: number): Charge {
    const usd = worstCost(atSomePrice(model), input, output) * this.markup;
    const charge = { model: model.name, lab: model.lab, tokens: input + output };
    if (model.price || this.sendsBills) return { ...charge, usd };
    return { ...charge, usd: null, usdIfBilled: this.sendsBills === false ? undefined : usd };
  }

  /** Null when nobody knows. A request that was not accepted has no draft. */
  cost(model: ResolvedModel, usage: Usage, draft: Draft | undefined): number | null {
    const listed = model.price ? costOf(atSomePrice(model), usage) : null;
    if (!draft || model.ownPrice) return listed;
    const billed = draft.billedByLab ? costOf(atSomePrice(model), usage) + (draft.reportedUsd ?? 0) : draft.reportedUsd;
    if (billed) {
      const uncached = costOf(atSomePrice(model), { ...usage, cached: 0 });
      const telling = uncached > 0 && usage.input + usage.output >= TELLING_TOKENS;
      if (telling) this.markups = [...this.markups, billed / uncached].slice(-REMEMBERED_BILLS);
      this.sendsBills = true;
      return billed;
    }
    if (draft.finish && !draft.overran) this.sendsBills ??= false;
    // A stream that was broken or stopped brings no bill, and is charged for all the same.
    const charged = this.sendsBills ?? model.hasLiveList;
    return listed ?? (charged ? costOf(atSomePrice(model), usage) * this.markup : null);
  }
}

function atSomePrice({ price = DEAREST, surcharge }: ResolvedModel): Parameters<typeof costOf>[0] {
  return { price, surcharge };
}
