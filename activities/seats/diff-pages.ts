import type { UnreadFile } from '../../domain/review/types';
import { block } from '../../domain/text/markdown';
import { joined } from '../../domain/text/text';
import type { WorkArea } from '../../lib/workspace/types';
import { section } from './brief';
import { changedFiles, listChanges, type ChangedFile } from './changed-files';
import type { Section } from './duty';

const PAGE_LENGTH = 48_000;
const PIECE_LENGTH = 4000;
/** What a judge need not read goes in its brief only if there is no more of it than this. */
const MAX_OPTIONAL_LENGTH = 8000;

/** A stretch of one file's patch. It has been read once the model was shown its very text. */
interface Piece {
  file: ChangedFile;
  text: string;
}

/** What a judge has before it: what is new since `since`, which it must read, and then the rest of the run's change. */
export class DiffPages {
  private readonly pages: Piece[][];
  private readonly inBrief: boolean;
  private readonly pieces = new Map<ChangedFile, Piece[]>();
  private readonly fresh: Map<string, ChangedFile>;

  static async of(
    area: Pick<WorkArea, 'base' | 'repository' | 'redact'>,
    since: string,
    commit: string,
  ): Promise<DiffPages> {
    const whole = await changedFiles(area.repository, area.base, commit);
    const fresh = since === area.base ? whole : await changedFiles(area.repository, since, commit);
    return new DiffPages(area, since, fresh, whole);
  }

  private constructor(
    private readonly area: Pick<WorkArea, 'base' | 'repository' | 'redact'>,
    private readonly since: string,
    fresh: ChangedFile[],
    private readonly whole: ChangedFile[],
  ) {
    this.fresh = new Map(fresh.map((file) => [file.path, file]));
    const files = [...new Set([...fresh, ...whole])];
    for (const file of files)
      this.pieces.set(
        file,
        cut(area.redact(file.patch)).map((text) => ({ file, text })),
      );
    const shown = files.filter((file) => this.isFresh(file) || this.fresh.get(file.path)?.patch !== file.patch);
    const piecesOf = (wanted: (file: ChangedFile) => unknown): Piece[] =>
      shown.filter(wanted).flatMap((file) => this.pieces.get(file) ?? []);
    const owed = piecesOf((file) => !file.spared && this.isFresh(file));
    const earlier = piecesOf((file) => !file.spared && !this.isFresh(file));
    const bulk = piecesOf((file) => file.spared);
    const isShort = earlier.reduce((sum, { text }) => sum + text.length, 0) <= MAX_OPTIONAL_LENGTH;
    const [first, ...others] = isShort ? [[...owed, ...earlier], bulk] : [owed, earlier, bulk];
    this.inBrief = first!.length > 0;
    this.pages = [first!, ...others].flatMap(paged);
  }

  get count(): number {
    return this.pages.length;
  }

  brief(): Section[] {
    const later = this.since !== this.area.base;
    const last = this.pagesOwed([]).at(-1) ?? 0;
    return [
      section('The files that this run changes', listChanges(this.whole) ?? 'None.'),
      later &&
        section(
          `New since the last review, of ${this.since.slice(0, 12)}`,
          listChanges([...this.fresh.values()]) ?? 'Nothing.',
        ),
      section(
        'The diff',
        last > 1 && `You cannot finish until you have read it up to page ${last}.`,
        this.inBrief ? this.show(1) : this.count > 0 && 'You need not read any of it. read_diff has it, from page 1.',
      ),
    ];
  }

  show(number: number): string {
    const page = this.pages[number - 1] ?? [];
    const part = (fresh: boolean): Section => {
      const text = page.flatMap(({ file, text }) => (this.isFresh(file) === fresh ? text : [])).join('');
      const range = fresh && this.since !== this.area.base ? 'Since the last review' : 'From the base commit';
      return text && `${range}:\n${block(text, 'diff')}`;
    };
    return joined([
      this.count > 1 && `Page ${number} of ${this.count}.`,
      part(true),
      part(false),
      this.pagesOwed([]).includes(number + 1)
        ? `The diff goes on: call read_diff with page ${number + 1}.`
        : `That is all of the diff that you must read.${number < this.count ? ' The later pages hold earlier changes, lockfiles and data.' : ''}`,
    ]);
  }

  /** The pages with new, hand-written changes that are in none of the texts that the model has `seen`. */
  pagesOwed(seen: readonly string[]): number[] {
    const isOwed = (piece: Piece): boolean => this.isFresh(piece.file) && !piece.file.spared && !this.isIn(seen, piece);
    return this.pages.flatMap((page, at) => (page.some(isOwed) ? at + 1 : []));
  }

  /** The run's files that are still not read in full, given those that nobody had read at the last review. */
  unread(seen: readonly string[], before: UnreadFile[]): UnreadFile[] {
    const earlier = new Map(before.map((file) => [file.path, file]));
    const wasRead = (file: ChangedFile): boolean =>
      file.patch !== '' && (this.pieces.get(file) ?? []).every((piece) => this.isIn(seen, piece));
    return this.whole.flatMap((file) => {
      const fresh = this.fresh.get(file.path);
      const missed = fresh && !wasRead(fresh) ? fresh : undefined;
      const why = missed?.spared ?? earlier.get(file.path)?.why;
      return why && !wasRead(file) ? { path: file.path, why, bytes: file.bytes ?? missed?.bytes } : [];
    });
  }

  private isFresh(file: ChangedFile): boolean {
    return this.fresh.get(file.path) === file;
  }

  private isIn(seen: readonly string[], { text }: Piece): boolean {
    const shown = this.area.redact(text);
    return seen.some((message) => message.includes(shown));
  }
}

function paged(pieces: Piece[]): Piece[][] {
  const pages: Piece[][] = [];
  let room = 0;
  for (const piece of pieces) {
    if (piece.text.length > room) [pages[pages.length], room] = [[], PAGE_LENGTH];
    pages.at(-1)?.push(piece);
    room -= piece.text.length;
  }
  return pages;
}

/** At the ends of lines where there are any, and never within a character. */
function cut(patch: string): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < patch.length;) {
    const most = patch.slice(start, start + PIECE_LENGTH);
    const piece = most.slice(0, most.lastIndexOf('\n') + 1) || most.replace(/(?<=.)\p{Cs}$/u, '');
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}
