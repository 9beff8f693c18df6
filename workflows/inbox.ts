import { CancellationScope, condition, defineSignal, setCurrentDetails, setHandler } from '@temporalio/workflow';
import { readSignal, type OpenQuestion } from '../domain/answers';
import type { Decision, Topic } from '../domain/questions';
import { SIGNALS, type SignalName } from '../domain/signals';
import { journal, openQuestion } from './proxies';

/** Plain JSON, since it passes through continue-as-new. */
export interface InboxState {
  questions: number;
  signals: number;
  /** `askers` are the steps that wait for the answer. */
  open?: OpenQuestion & { askers: string[]; details?: string };
  recentKeys: string[];
}

export interface InboxOwner {
  runId: string;
  answered(askers: string[], decision: Decision): void;
  /** Called for each `resume`. Returns a sentence if the run moved to another host. */
  leaveLostHost(): Promise<string | undefined>;
}

const REMEMBERED_KEYS = 200;

const DESCRIPTIONS: Record<SignalName, string> = {
  approve: 'Approves the first plan, with no payload. Any later question must be named: {"question": "q2"}.',
  reply: 'Amends the plan, answers a question or leaves a note: "your text", or {"question": "q2", "text": "…"}.',
  resume: 'Carries on with a parked run, or moves a run off a lost host.',
};

/** Holds the one open question and decides each signal as it arrives. The journal hears of both, in that order. */
export class Inbox {
  private readonly unwritten: (() => Promise<void>)[] = [];
  private readonly received = { approve: 0, reply: 0, resume: 0 };

  constructor(
    private readonly owner: InboxOwner,
    readonly state: InboxState = { questions: 0, signals: 0, recentKeys: [] },
  ) {
    setCurrentDetails(state.open?.details ?? '');
    for (const name of SIGNALS) {
      const handle = (...args: unknown[]): void => this.receive(name, args);
      setHandler(defineSignal<unknown[]>(name), handle, { description: DESCRIPTIONS[name] });
    }
    void CancellationScope.nonCancellable(() => this.writeForever());
  }

  get written(): boolean {
    return this.unwritten.length === 0;
  }

  /** Opens a question for `asker`, unless another is open. Seats that wait for the same mending share one question. */
  offer(asker: string, topic: Topic): void {
    const { open } = this.state;
    if (open) {
      if (!open.askers.includes(asker) && sameCause(open.topic, topic)) open.askers.push(asker);
      return;
    }
    const opened: InboxState['open'] = { id: `q${++this.state.questions}`, topic, shown: false, askers: [asker] };
    this.state.open = opened;
    this.unwritten.push(async () => {
      opened.details = await openQuestion(this.owner.runId, opened.id, topic);
      opened.shown = true;
      if (this.state.open === opened) setCurrentDetails(opened.details);
    });
  }

  close(): void {
    this.state.open = undefined;
    setCurrentDetails('');
  }

  private receive(signal: SignalName, args: unknown[]): void {
    const { state, owner } = this;
    let { receipt, answer } = readSignal(signal, args, state.open);
    if (receipt.key && state.recentKeys.includes(receipt.key)) {
      receipt = { ...receipt, key: undefined, outcome: 'ignored', detail: 'A repeat of an earlier signal.' };
      answer = undefined;
    }
    if (receipt.key) state.recentKeys = [...state.recentKeys.slice(-REMEMBERED_KEYS), receipt.key];
    const place = { number: ++state.signals, ofItsName: ++this.received[signal] };
    this.unwritten.push(async () => {
      const moved = signal === 'resume' ? await owner.leaveLostHost() : undefined;
      if (moved) receipt = { ...receipt, outcome: 'answered', detail: moved };
      await journal.recordSignal(owner.runId, place, { receipt, answer });
    });
    if (answer && state.open) {
      owner.answered(state.open.askers, answer.decision);
      this.close();
    }
  }

  private async writeForever(): Promise<never> {
    for (;;) {
      await condition(() => !this.written);
      await this.unwritten[0]?.();
      void this.unwritten.shift();
    }
  }
}

function sameCause(a: Topic, b: Topic): boolean {
  if (a.kind === 'limit' && b.kind === 'limit') return a.limit === 'money' && b.limit === 'money';
  return a.kind === 'parked' && b.kind === 'parked';
}
