import { excusesIn } from '../gate/excuses';
import { Messages } from '../questions/messages';
import { kindOf, type Question, type Receipt, type Topic } from '../questions/questions';
import type { Gates } from './gates';
import type { Answered, Line } from './journal';
import type { Work } from './work';

/** What the person was asked, and all that they sent. */
export class Questions {
  open?: { topic: Topic; question: Question };
  /** One that the run's end closed has no answer. */
  readonly closed: { question: Question; answer?: Answered }[] = [];
  /** From the signal on. Its own question opens as soon as no other is open. */
  paused = false;
  readonly signals: Receipt[] = [];
  readonly messages = new Messages();
  readonly bySeats = new Map<string, string>();
  readonly allowed = { usd: 0, tokens: 0, rounds: 0, unpriced: [] as string[] };
  /** The hosts on which the person lets this run's commands go unconfined. */
  readonly unconfinedOn: string[] = [];
  /** How often the person has answered a run that had stopped, and so may have mended something. */
  interventions = 0;

  constructor(
    private readonly work: Work,
    private readonly gates: Gates,
  ) {}

  apply(line: Line): void {
    if (line.type === 'asked') this.open = { topic: line.topic, question: { ...line.question, openedAt: line.at } };
    else if (line.type === 'answered') this.answer(line);
    else if (line.type === 'ended') this.close();
    else if (line.type === 'seat-asked') this.bySeats.set(line.assignment, line.text);
    else if (line.type === 'continued')
      for (const said of line.said) this.messages.add(said, { needsAnswer: !!said.id });
    else if (line.type === 'round-ended')
      for (const { id, answer } of line.replies) this.messages.answer([{ id, answer: answer.text }], answer);
    else if (line.type === 'planned') this.messages.answer(line.replies ?? [], { seat: 'architect' });
    else if (line.type === 'task-answered') this.messages.answer(line.replies, { seat: line.seat });
    else if (line.type === 'handed-off') {
      this.messages.answer(line.answers, {
        seat: 'code',
        ...(line.commit !== this.work.head && { commit: line.commit }),
      });
    } else if (line.type === 'signalled') {
      const { signal, outcome, text, sender } = line.receipt;
      if (outcome !== 'ignored' && (signal === 'pause' || signal === 'resume')) this.paused = signal === 'pause';
      this.signals.push({ ...line.receipt, at: line.at });
      if (outcome === 'noted' && text) this.hear({ about: 'A note', text, by: sender }, { needsAnswer: true });
    }
  }

  private answer(answered: Answered): void {
    const { topic, decision, by, text } = answered;
    this.close(answered);
    if (text) this.hear({ about: this.about(answered), text, by }, { needsAnswer: this.needsAnswer(answered) });
    if (kindOf(topic).stopped) this.interventions++;
    if (topic.kind === 'limit' && decision === 'approve') Object.assign(this.allowed, topic.raiseTo);
    if (topic.kind === 'sandbox' && decision === 'approve') this.unconfinedOn.push(topic.host);
  }

  private close(answer?: Answered): void {
    if (this.open) this.closed.push({ question: this.open.question, answer });
    this.open = undefined;
  }

  private needsAnswer({ topic, decision, items = [] }: Answered): boolean {
    // An excuse is for the program, unless it holds other words too.
    if (decision === 'excuse') return excusesIn(items, this.gates.last?.red?.excusable?.tests ?? []).length === 0;
    return !kindOf(topic).seatWaits;
  }

  /** Words come with the latest signal, whose receipt then names them. */
  private hear(...words: Parameters<Messages['add']>): void {
    const id = this.messages.add(...words);
    const receipt = this.signals.at(-1);
    if (id && receipt) receipt.message = id;
  }

  private about({ topic, title }: Answered): string {
    if (topic.kind === 'plan') return `An amendment to version ${topic.revision} of the plan`;
    return `In answer to "${topic.kind === 'seat' ? this.bySeats.get(topic.assignment) : title}"`;
  }
}
