import { randomUUID } from 'node:crypto';
import type { ToolCall, Usage } from '../../domain/conversation';
import type { ModelReply, Piece } from './types';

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
  /** Set only when the provider says that the answer is over. */
  finish?: ModelReply['finish'];
  outputBytes = 0;

  /** `onOutput` gets no piece for output that cannot be shown, such as encrypted reasoning. */
  constructor(private readonly onOutput: (piece?: Piece) => void) {}

  add(kind: 'text' | 'reasoning', text: string | null | undefined): void {
    if (!text) return;
    this[kind] += text;
    this.outputBytes += Buffer.byteLength(text);
    this.onOutput({ kind, text });
  }

  openCall(name: string, providerId: string | null | undefined): ToolCall {
    const call = { id: `call_${randomUUID().replaceAll('-', '')}`, name, arguments: '' };
    this.calls.push(call);
    this.providerIds.push(providerId ?? '');
    this.outputBytes += name.length;
    this.onOutput({ kind: 'call', call: this.calls.length - 1, id: call.id, name });
    return call;
  }

  addArguments(call: ToolCall, text: string | null | undefined): void {
    if (!text) return;
    call.arguments += text;
    this.outputBytes += Buffer.byteLength(text);
    this.onOutput({ kind: 'arguments', call: this.calls.indexOf(call), text });
  }

  /** For a tool without parameters, some models write nothing at all. */
  fillEmptyArguments(): void {
    for (const call of this.calls) if (!call.arguments.trim()) this.addArguments(call, '{}');
  }

  addHidden(): void {
    this.onOutput();
  }
}
