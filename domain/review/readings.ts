import type { Seat } from '../models/seats';
import type { Line, Read } from '../run/journal';
import type { UnreadFile } from './types';

/** Which judge has reviewed which commit, and what it left unread. */
export class Readings {
  private readonly all: Read[] = [];

  apply(line: Line): void {
    if (line.type === 'read') this.all.push(line);
  }

  lastBy(seat: Seat, stage: number): string | undefined {
    return this.all.findLast((reading) => reading.seat === seat && reading.stage === stage)?.commit;
  }

  /** The files that no judge of this commit had read in full. By default, of the latest commit that was reviewed. */
  unreadAt(commit = this.all.at(-1)?.commit): UnreadFile[] {
    const [first, ...others] = this.all.filter((reading) => reading.commit === commit);
    const paths = others.map(({ unread }) => new Set(unread.map(({ path }) => path)));
    return first?.unread.filter(({ path }) => paths.every((unread) => unread.has(path))) ?? [];
  }
}
