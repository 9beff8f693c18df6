import {
  condition,
  defineSignal,
  defineUpdate,
  setDefaultSignalHandler,
  setHandler,
  upsertMemo,
} from '@temporalio/workflow';
import type { Topic } from '../domain/questions/questions';
import { isSignal, SIGNALS, type SignalName } from '../domain/questions/signals';
import type { Memo } from '../domain/run/hold';
import { RECEIPT_UPDATE, type BareReceipt } from '../domain/run/listing';
import type { Display } from './display';
import type { Holder } from './holder';
import { journal, openQuestion } from './proxies';

export interface Asked {
  number: number;
  topic: Topic;
  /** False until its text is stored, where people can read it. */
  shown: boolean;
}

const DESCRIPTIONS: Record<SignalName, string> = {
  approve: 'Approves the first plan, with no payload. Any later question must be named: {"question": "q2"}.',
  reply: 'Amends the plan, answers a question or leaves a note: "your text", or {"question": "q2", "text": "…"}.',
  pause: 'Holds the run at its next step, until resume.',
  resume: 'Carries on with a paused or parked run, or moves a run off a lost host.',
};

/** Passes questions and signals to the journal, in the order in which they came. The journal decides each signal. */
export class Inbox {
  open?: Asked;
  /** The number of the run's latest question. */
  questions = 0;
  signals = 0;
  /** While this holds, a question is open: the pause's own, unless another was there first. */
  paused = false;
  private ending = false;
  private readonly receipts = new Map<string | undefined, BareReceipt>();
  private readonly unwritten: (() => Promise<void>)[] = [];
  private readonly received = { approve: 0, reply: 0, pause: 0, resume: 0 };

  /** `leaveLostHost` is called for each `resume`, and returns a sentence if the run moved. */
  constructor(
    private readonly holder: Holder,
    private readonly display: Display,
    private readonly leaveLostHost: () => Promise<string | undefined>,
  ) {
    // Signals that came before the first task reach this one in their order, and the named ones name by name.
    setDefaultSignalHandler((name, ...args) => (isSignal(name) ? this.receive(name, args) : undefined));
    for (const name of SIGNALS) {
      const handle = (...args: unknown[]): void => this.receive(name, args);
      setHandler(defineSignal<unknown[]>(name), handle, { description: DESCRIPTIONS[name] });
    }
    setHandler(defineUpdate<BareReceipt | undefined, [string]>(RECEIPT_UPDATE), (key) => this.receiptOf(key), {
      description: 'Decides nothing. Given the "key" of a signal that was just sent, it returns what came of that.',
      unfinishedPolicy: 'ABANDON',
    });
  }

  get written(): boolean {
    return this.unwritten.length === 0;
  }

  /** Takes over the question that an earlier execution left open, before any signal is decided. */
  inherit(questions: number, topic: Topic | undefined, paused: boolean): void {
    this.questions = questions;
    this.paused = paused;
    if (!topic) return void this.unwritten.unshift(() => this.showPause());
    const asked = (this.open = { number: questions, topic, shown: true });
    this.unwritten.unshift(() => this.show(asked));
  }

  offer(topic: Topic): Asked {
    const asked = (this.open = { number: ++this.questions, topic, shown: false });
    this.unwritten.push(() => this.show(asked));
    return asked;
  }

  /** The run is about to end, so nothing is asked any more. */
  shut(): void {
    this.ending = true;
    this.close();
  }

  private close(): void {
    if (!this.open) return;
    this.open = undefined;
    this.display.show({ question: undefined, details: undefined });
    upsertMemo({ waitsAt: null } satisfies Memo);
  }

  /** Writes in turn with the signals, so that each of those is decided wholly before this or wholly after it. */
  async betweenSignals<T>(write: () => Promise<T>): Promise<T> {
    const results: T[] = [];
    this.unwritten.push(async () => void results.push(await write()));
    await condition(() => results.length > 0);
    return results[0] as T;
  }

  /** Ends only if a write fails for good. */
  async writeForever(): Promise<never> {
    for (;;) {
      await condition(() => !this.written);
      await this.unwritten[0]?.();
      void this.unwritten.shift();
    }
  }

  /** Nothing, if another execution had the signal. */
  private async receiptOf(key: string): Promise<BareReceipt | undefined> {
    await condition(() => this.receipts.has(key) || this.written);
    return this.receipts.get(key);
  }

  private async show(asked: Asked): Promise<void> {
    const shown = await this.holder.call((hold) => openQuestion(hold, `q${asked.number}`, asked.topic));
    asked.shown = true;
    if (this.open !== asked) return;
    this.display.show(shown);
    upsertMemo({ asked: asked.number, waitsAt: this.holder.hold.mark } satisfies Memo);
  }

  /** Before the next signal is decided, so that a `resume` finds the question that it answers. */
  private async showPause(): Promise<void> {
    if (!this.paused || this.open || this.ending) return;
    await this.show((this.open = { number: ++this.questions, topic: { kind: 'paused' }, shown: false }));
  }

  private receive(name: SignalName, args: unknown[]): void {
    const arrived = { name, nth: ++this.received[name], args, shown: this.open?.shown ?? true };
    this.unwritten.push(async () => {
      const moved = name === 'resume' ? await this.leaveLostHost() : undefined;
      const { answered, receipt, paused } = await this.holder.call((hold) =>
        journal.takeSignal(hold, { ...arrived, moved }),
      );
      if (answered === `q${this.open?.number}`) this.close();
      this.paused = paused;
      await this.showPause();
      this.signals++;
      this.receipts.set(receipt.key, receipt);
      this.display.show({ lastSignal: receipt });
    });
  }
}
