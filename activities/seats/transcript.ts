import type { AssistantMessage, Message, ToolCall } from '../../domain/models/conversation';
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
  /** How many of the person's messages the present conversation has. */
  heard = 0;
  fullness = 0;
  /** `asked` until the model has answered the request for a summary, then `given`. */
  summary?: 'asked' | 'given';
  /** This turn's replies, each with the calls that failed. */
  replies: { message: AssistantMessage; calls: ToolCall[]; failed: ToolCall[]; cut: boolean }[] = [];
  /** What the model was told and has replied to, in all conversations. A result that it never got to see is not here. */
  readonly seen: string[] = [];
  private unseen: string[] = [];
  private unsaved: Entry[] = [];

  constructor(stored: readonly Entry[]) {
    for (const entry of stored) this.apply(entry);
  }

  /** True when the model has spoken last, or its tools have, so the program owes it a line before asking again. */
  needsPrompt = false;
  private lastWasCut = false;

  add(...entries: Entry[]): void {
    for (const entry of entries) this.apply(entry);
    this.unsaved.push(...entries);
  }

  /** A user message, which models take to be a person's words. Many keep their reasoning only back to the last one. */
  say(text: string, marks: Pick<EntryOf<'message'>, 'asksSummary' | 'heard'> = {}): void {
    this.add({ kind: 'message', message: { role: 'user', text }, ...marks });
  }

  /** The program's words. They end the last tool result, and are a user message only if there is none to end. */
  addAside(text: string, marks: Pick<EntryOf<'message'>, 'reported'> = {}): void {
    this.add({ kind: 'message', message: { role: 'user', text }, aside: true, ...marks });
  }

  answer(call: ToolCall, result: { text: string; failed?: boolean; reported?: string }): void {
    const message = { role: 'tool', callId: call.id, text: result.text, failed: result.failed ?? false } as const;
    this.add({ kind: 'message', message, reported: result.reported ? [result.reported] : undefined });
  }

  takeUnsaved(): Entry[] {
    return this.unsaved.splice(0);
  }

  private apply(entry: Entry): void {
    if ('heard' in entry) this.heard = entry.heard ?? this.heard;
    switch (entry.kind) {
      case 'opening':
        this.opening = entry;
        this.messages = entry.earlier ? [...entry.earlier.messages] : [{ role: 'user', text: entry.text }];
        this.unseen = [entry.text];
        this.openedAt.push(this.step);
        this.owed = [];
        this.fullness = entry.earlier?.fullness ?? 0;
        this.summary = undefined;
        this.lastWasCut = false;
        this.needsPrompt = false;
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

  private applyMessage({ message, reported = [], cut, fullness, asksSummary, aside }: EntryOf<'message'>): void {
    for (const job of reported) this.reportedJobs.add(job);
    const last = this.messages.at(-1);
    // A result that has been sent never changes, and a reply that was cut off shows that it has been.
    if (aside && last?.role === 'tool' && !this.lastWasCut) {
      this.messages.splice(-1, 1, { ...last, text: `${last.text}\n\n${message.text}` });
    }
    // A reply that was cut off is kept for the record, but half a tool call can be neither run nor sent back.
    else if (!cut) this.messages.push(message);
    this.lastWasCut = cut === true;
    this.needsPrompt = message.role !== 'user';
    if (asksSummary) this.summary = 'asked';

    if (message.role !== 'assistant') this.unseen.push(message.text);
    else {
      this.seen.push(...this.unseen.splice(0));
      this.step++;
      this.fullness = fullness ?? this.fullness;
      if (this.summary) this.summary = 'given';
      else {
        this.owed = cut ? [] : message.calls;
        this.replies.push({ message, calls: this.owed, failed: [], cut: this.lastWasCut });
      }
    }
    if (message.role === 'tool') {
      const call = this.owed.find(({ id }) => id === message.callId);
      if (call && message.failed) this.replies.at(-1)?.failed.push(call);
      this.owed = this.owed.filter((owed) => owed !== call);
    }
  }
}
