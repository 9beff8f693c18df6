import type { Answer } from '../questions/questions';
import type { RaisedNote } from '../run/journal';
import type { Note } from '../run/run-view';
import { compareNotes } from './notes';

const MAX_ROUNDS = 2;

/** The Curator's notes. None is ever removed: each ends accepted, merged into another, or dropped by the person. */
export class Ledger {
  readonly notes: Note[] = [];

  having(status: Note['status']): Note[] {
    return this.notes.filter((note) => note.status === status);
  }

  /** Gives new notes their ids, and finds what each repeats among the earlier ones and each other. */
  draft(stage: number, drafts: { title: string; detail: string }[]): RaisedNote[] {
    const earlier: Pick<Note, 'id' | 'title' | 'status'>[] = this.notes.filter((note) => note.status !== 'merged');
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

  raise({ repeats, ...raised }: RaisedNote): void {
    const status = !repeats ? 'open' : repeats.certain ? 'merged' : 'held';
    this.notes.push({ ...raised, status, repeats: repeats?.id, thread: [] });
    const original = repeats?.certain ? this.find(repeats.id) : undefined;
    if (original && original.detail !== raised.detail) original.thread.push({ by: 'curator', text: raised.detail });
  }

  answer(id: string, text: string): void {
    const note = this.find(id);
    // After a red gate Code may add to its answer, and that is no further round.
    const given = note?.status === 'answered' ? note.thread.findLast(({ by }) => by === 'code') : undefined;
    if (given && !given.text.endsWith(text)) given.text += `\n\n${text}`;
    if (note?.status !== 'open') return;
    note.thread.push({ by: 'code', text });
    note.status = 'answered';
  }

  rule(id: string, accepted: boolean, reason: string): void {
    const note = this.find(id);
    if (note?.status !== 'answered') return;
    note.thread.push({ by: 'curator', text: reason });
    const rounds = note.thread.filter(({ by }) => by === 'code').length;
    note.status = accepted ? 'accepted' : rounds >= MAX_ROUNDS ? 'held' : 'open';
  }

  /** The person's answer on the held notes: those that are not dropped go to the stage. */
  settleHeld({ decision, items, text }: Answer): void {
    for (const note of this.having('held')) {
      const dropped = decision === 'drop' && (!items || items.includes(note.id));
      note.status = dropped ? 'dropped' : 'open';
      note.thread.push({ by: 'person', text: dropped ? 'Dropped.' : (text ?? 'Handed to the stage.') });
    }
  }

  dropOpen(): void {
    for (const note of this.having('open')) {
      note.status = 'dropped';
      note.thread.push({ by: 'person', text: 'Dropped at the limit of review rounds.' });
    }
  }

  private find(id: string): Note | undefined {
    return this.notes.find((note) => note.id === id);
  }
}
