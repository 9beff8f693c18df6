import type { Answer } from '../questions/questions';
import { acceptsAt, type Line, type NoteRuling, type RaisedNote } from '../run/journal';
import { compareNotes } from './notes';
import type { Note } from './types';

/** The Curator's notes. None is ever removed: each ends accepted, merged into another, or dropped by the person. */
export class Ledger {
  readonly notes: Note[] = [];

  having(status: Note['status']): Note[] {
    return this.notes.filter((note) => note.status === status);
  }

  find(id: string): Note | undefined {
    return this.notes.find((note) => note.id === id);
  }

  /** Gives new notes their ids, and finds what each repeats. None merges into a note that `rulings` are closing. */
  draft(stage: number, drafts: { title: string; detail: string }[], rulings: NoteRuling[] = []): RaisedNote[] {
    const earlier = this.notes
      .filter((note) => note.status !== 'merged')
      .map(({ id, title, status }) => ({ id, title, status: rulings.find((one) => one.id === id)?.status ?? status }));
    return drafts.map(({ title, detail }, index) => {
      const id = `N${this.notes.length + index + 1}`;
      const same = earlier.findLast((note) => compareNotes(note.title, title) === 'same');
      const like = same ?? earlier.findLast((note) => compareNotes(note.title, title) === 'maybe');
      // What was put right can go wrong again, so its return is no certain repeat.
      const certain = same !== undefined && same.status !== 'accepted';
      if (!certain) earlier.push({ id, title, status: 'open' });
      return { id, stage, title, detail, ...(like && { repeats: { id: like.id, certain } }) };
    });
  }

  apply(line: Line): void {
    if (line.type === 'continued') this.notes.push(...structuredClone(line.notes));
    else if (line.type === 'curated') {
      for (const ruling of line.rulings) this.rule(ruling);
      for (const note of line.notes) this.raise(note);
    } else if (line.type === 'handed-off') for (const { id, answer } of line.answers) this.answer(id, answer);
    else if (line.type === 'answered' && line.topic.kind === 'notes') this.settleHeld(line);
    else if (acceptsAt('review', line)) this.dropOpen();
  }

  private raise({ repeats, ...raised }: RaisedNote): void {
    const status = !repeats ? 'open' : repeats.certain ? 'merged' : 'held';
    this.notes.push({ ...raised, status, repeats: repeats?.id, thread: [] });
    const original = repeats?.certain ? this.find(repeats.id) : undefined;
    if (original && original.detail !== raised.detail) original.thread.push({ by: 'curator', text: raised.detail });
  }

  private answer(id: string, text: string): void {
    const note = this.find(id);
    // After a red gate Code may add to its answer, and that is no further round.
    const given = note?.status === 'answered' ? note.thread.findLast(({ by }) => by === 'code') : undefined;
    if (given && !given.text.endsWith(text)) given.text += `\n\n${text}`;
    if (note?.status !== 'open') return;
    note.thread.push({ by: 'code', text });
    note.status = 'answered';
  }

  private rule({ id, accepted, reason, status }: NoteRuling): void {
    const note = this.find(id);
    if (note?.status !== 'answered') return;
    note.thread.push({ by: 'curator', text: reason });
    // Version 0.1.0 stored no status, and held a note after Code's second answer.
    const answeredTwice = note.thread.filter(({ by }) => by === 'code').length >= 2;
    note.status = status ?? (accepted ? 'accepted' : answeredTwice ? 'held' : 'open');
  }

  /** The person's answer on the held notes: those that are not dropped go to the stage. */
  private settleHeld({ decision, items, text }: Answer): void {
    for (const note of this.having('held')) {
      const dropped = decision === 'drop' && (!items || items.includes(note.id));
      note.status = dropped ? 'dropped' : 'open';
      note.thread.push({ by: 'person', text: dropped ? 'Dropped.' : (text ?? 'Handed to the stage.') });
    }
  }

  private dropOpen(): void {
    for (const note of this.having('open')) {
      note.status = 'dropped';
      note.thread.push({ by: 'person', text: 'Dropped at the limit of review rounds.' });
    }
  }
}
