import { randomUUID } from 'node:crypto';
import type { ToolCall, Usage } from '../../domain/models/conversation';
import { TokenCount, TYPICAL_BYTES_PER_TOKEN } from './token-count';
import type { ModelReply, Piece } from './types';

export const MAX_CALLS = 1000;

/**
 * The tokens at which an answer is stopped, and so what is reserved for it. Tokens are only estimated while it
 * arrives, and some providers count no reasoning against a budget, so there is room above the budget.
 */
export function mostOutput(budget: number): number {
  return budget + Math.max(4096, Math.ceil(budget / 4));
}

/** The provider has ignored the budget. */
export class Overrun extends Error {}

/** An answer while it arrives, in no provider's dialect. */
export class Draft {
  text = '';
  reasoning = '';
  readonly calls: ToolCall[] = [];
  /** The provider's own id for each call. */
  readonly providerIds: string[] = [];
  /** Whatever else the wire format needs to send this answer back. */
  replay: unknown;
  reported: { [Count in keyof Usage]?: number | null } = {};
  reportedUsd?: number;
  /** The lab bills the person's own key as well, and the provider did not say how much. */
  billedByLab = false;
  /** It was stopped for going past its budget. */
  overran = false;
  /** Set only when the provider says that the answer is over. */
  finish?: ModelReply['finish'];
  readonly output = new TokenCount();
  readonly maxBytes: number;
  /** From the request to the last sign that the model was reasoning. */
  thoughtMs = 0;
  private readonly started = performance.now();

  /** `onOutput` gets no piece for output that cannot be shown, such as encrypted reasoning. */
  constructor(
    readonly budget: number,
    private readonly onOutput: (piece?: Piece) => void,
  ) {
    this.maxBytes = mostOutput(budget) * TYPICAL_BYTES_PER_TOKEN;
  }

  add(kind: 'text' | 'reasoning', text: string | null | undefined): void {
    if (!text) return;
    this.count(text);
    this[kind] += text;
    if (kind === 'reasoning') this.thoughtMs = performance.now() - this.started;
    this.onOutput({ kind, text });
  }

  openCall(name: string, providerId: string | null | undefined): ToolCall {
    if (this.calls.length === MAX_CALLS) throw new Overrun();
    this.count(name);
    const call = { id: `call_${randomUUID().replaceAll('-', '')}`, name, arguments: '' };
    this.calls.push(call);
    this.providerIds.push(providerId ?? '');
    this.onOutput({ kind: 'call', call: this.calls.length - 1, id: call.id, name });
    return call;
  }

  addArguments(call: ToolCall, text: string | null | undefined): void {
    if (!text) return;
    this.count(text);
    call.arguments += text;
    this.onOutput({ kind: 'arguments', call: this.calls.indexOf(call), text });
  }

  /** For a tool without parameters, some models write nothing at all. */
  fillEmptyArguments(): void {
    for (const [index, call] of this.calls.entries()) {
      if (call.arguments.trim()) continue;
      call.arguments += '{}';
      this.onOutput({ kind: 'arguments', call: index, text: '{}' });
    }
  }

  addHidden(): void {
    this.onOutput();
  }

  /** Ends the answer as its provider should have. */
  cutOff(): void {
    this.overran = true;
    this.finish = 'length';
    this.replay = undefined;
  }

  private count(text: string): void {
    this.output.add(text);
    if (this.output.tokens > mostOutput(this.budget)) throw new Overrun();
  }
}
