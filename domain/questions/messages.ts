import type { SeatAnswer } from '../run/journal';
import type { Message, Said } from './questions';

/** The person's own words. Every later assignment is shown all of them, and only a seat's answer closes one. */
export class Messages {
  readonly all: Said[] = [];
  readonly numbered: Message[] = [];

  get unanswered(): Message[] {
    return this.numbered.filter(({ answer }) => !answer);
  }

  /** Returns the id by which a seat must answer. */
  add(said: Pick<Said, 'about' | 'text' | 'by'>, { needsAnswer }: { needsAnswer: boolean }): string | undefined {
    const id = needsAnswer ? `M${this.numbered.length + 1}` : undefined;
    const message = { ...said, id };
    this.all.push(message);
    if (id) this.numbered.push(message as Message);
    return id;
  }

  answer(answers: SeatAnswer[], from: Omit<NonNullable<Message['answer']>, 'text'>): void {
    const byId = new Map(answers.map((one) => [one.id, one]));
    for (const message of this.numbered) {
      const { answer: text, outcome } = byId.get(message.id) ?? {};
      const given = message.answer;
      if (!text) continue;
      if (!given) message.answer = { ...from, text };
      else if (!given.text.endsWith(text)) message.answer = { ...given, ...from, text: `${given.text}\n\n${text}` };
      if (outcome) message.answer = { ...message.answer!, outcome };
    }
  }
}
