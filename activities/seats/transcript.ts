import type { Message, ToolCall } from '../../domain/models/conversation';
import type { Outcome } from '../../domain/run/assignment';
import type { Entry } from '../../domain/run/transcript';

type EntryOf<Kind extends Entry['kind']> = Extract<Entry, { kind: Kind }>;

/** An assignment's entries, and what follows from them. All of it is derived, so a retry finds the same state. */
export class Transcript {
  opening?: EntryOf<'opening'>;
  turn?: EntryOf<'turn'>;
  readonly outcomes = new Map<number, Outcome>();
  /** The present conversation, from its opening. */
  messages: Message[] = [];
  /** Replies so far, in all conversations. */
  step = 0;
  /** The step at which each conversation began. */
  readonly openedAt: number[] = [];
  /** Calls of the last reply that have no result yet. */
  owed: ToolCall[] = [];
  readonly reportedJobs = new Set<string>();
  fullness = 0;
  /** `asked` until the model has answered the request for a summary, then `given`. */
  summary?: 'asked' | 'given';
  /** This turn's replies, each with the calls that failed. */
  replies: { calls: ToolCall[]; failed: ToolCall[]; cut: boolean }[] = [];
  /** What the model was told and has replied to, in all conversations. A result that it never got to see is not here. */
  readonly seen: string[] = [];
  private unseen: string[] = [];
  private unsaved: Entry[] = [];

  constructor(stored: readonly Entry[]) {
    for (const entry of stored) this.apply(entry);
  }

  /** True when the model has spoken last, or its tools have, so the program owes it a line before asking again. */
  get needsPrompt(): boolean {
    return this.messages.at(-1)?.role !== 'user' || this.lastWasCut;
  }

  private lastWasCut = false;

  add(...entries: Entry[]): void {
    for (const entry of entries) this.apply(entry);
    this.unsaved.push(...entries);
  }

  say(text: string, marks: Pick<EntryOf<'message'>, 'reported' | 'asksSummary'> = {}): void {
    this.add({ kind: 'message', message: { role: 'user', text }, ...marks });
  }

  answer(call: ToolCall, result: { text: string; failed?: boolean; reported?: string }): void {
    const message = { role: 'tool', callId: call.id, text: result.text, failed: result.failed ?? false } as const;
    this.add({ kind: 'message', message, reported: result.reported ? [result.reported] : undefined });
  }

  takeUnsaved(): Entry[] {
    return this.unsaved.splice(0);
  }

  private apply(entry: Entry): void {
    switch (entry.kind) {
      case 'opening':
        this.opening = entry;
        this.messages = [{ role: 'user', text: entry.text }];
        this.unseen = [entry.text];
        this.openedAt.push(this.step);
        this.owed = [];
        this.fullness = 0;
        this.summary = undefined;
        this.lastWasCut = false;
        break;
      case 'turn':
        this.turn = entry;
        this.replies = [];
        break;
      case 'outcome':
        this.outcomes.set(entry.turn, entry.outcome);
        break;
      case 'message':
        this.applyMessage(entry);
    }
  }

  private applyMessage({ message, reported = [], cut, fullness, asksSummary }: EntryOf<'message'>): void {
    for (const job of reported) this.reportedJobs.add(job);
    // A reply that was cut off is kept for the record, but half a tool call can be neither run nor sent back.
    this.lastWasCut = cut === true;
    if (!cut) this.messages.push(message);
    if (asksSummary) this.summary = 'asked';

    if (message.role !== 'assistant') this.unseen.push(message.text);
    else {
      this.seen.push(...this.unseen.splice(0));
      this.step++;
      this.fullness = fullness ?? this.fullness;
      if (this.summary) this.summary = 'given';
      else {
        this.owed = cut ? [] : message.calls;
        this.replies.push({ calls: this.owed, failed: [], cut: this.lastWasCut });
      }
    }
    if (message.role === 'tool') {
      const call = this.owed.find(({ id }) => id === message.callId);
      if (call && message.failed) this.replies.at(-1)?.failed.push(call);
      this.owed = this.owed.filter((owed) => owed !== call);
    }
  }
}
