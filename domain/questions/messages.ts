import type { SeatAnswer } from '../run/journal';
import type { Message } from './questions';

/** Without an id, it is itself an answer, to Code or the Architect. */
export type Said = Omit<Message, 'id'> & { id?: string };

/** The person's own words. Every later assignment is shown all of them, and only a seat's answer closes one. */
export class Messages {
  readonly all: Said[] = [];

  get numbered(): Message[] {
    return this.all.filter((said): said is Message => said.id !== undefined);
  }

  get unanswered(): Message[] {
    return this.numbered.filter(({ answer }) => !answer);
  }

  /** Returns the id by which a seat must answer. */
  add(said: Pick<Said, 'about' | 'text' | 'by'>, { needsAnswer }: { needsAnswer: boolean }): string | undefined {
    const id = needsAnswer ? `M${this.numbered.length + 1}` : undefined;
    this.all.push({ ...said, id });
    return id;
  }

  answer(answers: SeatAnswer[], from: Omit<NonNullable<Message['answer']>, 'text'>): void {
    for (const message of this.numbered) {
      const text = answers.find(({ id }) => id === message.id)?.answer;
      const given = message.answer;
      if (!text) continue;
      if (!given) message.answer = { ...from, text };
      else if (!given.text.endsWith(text)) message.answer = { ...given, ...from, text: `${given.text}\n\n${text}` };
    }
  }
}
