import parseDiff from 'parse-diff';

/** A line of a file's diff, or else git's remark between lines, which has no number. */
export interface Row {
  kind: 'add' | 'del' | 'same' | 'remark';
  text: string;
  old?: number;
  line?: number;
  crlf?: boolean;
}

export interface ChangedFile {
  path: string;
  /** What its lines do not show, such as that it is binary. */
  labels: string[];
  additions: number;
  deletions: number;
  rows: Row[];
  /** Its lines do not all end alike. */
  mixedEndings: boolean;
}

/** A line of the new version, or with `old` one that was removed. With neither, the file as a whole. */
export interface Place {
  path: string;
  line?: number;
  old?: number;
}

const KINDS: Record<string, string> = { '120000': 'symbolic link', '160000': 'submodule' };
const EXECUTABLE = '100755';

export function filesOf(diff: string): ChangedFile[] {
  // Each line of a file's content has a sign before it, so none can pass for a header.
  const parts = diff.split(/(?<=\n)(?=diff --git )/);
  return parts.flatMap((part) => parseDiff(part).map((file) => changedFile(file, part)));
}

function changedFile(file: parseDiff.File, text: string): ChangedFile {
  const { additions, deletions, oldMode, newMode } = file;
  const rows = file.chunks.flatMap((chunk): Row[] => [
    { kind: 'remark', text: chunk.content },
    ...chunk.changes.map(rowOf),
  ]);
  const renamedFrom = /\nrename from (.*)/.exec(text)?.[1];
  const [before, after] = [endingsOf(rows, 'old'), endingsOf(rows, 'line')];
  const endingsChange = before && after && before !== after;
  const labels = [
    file.new && 'new',
    file.deleted && 'deleted',
    renamedFrom && `renamed from ${renamedFrom}`,
    /\nBinary files .* differ\n/.test(text) && 'binary',
    KINDS[newMode ?? oldMode ?? ''],
    newMode === EXECUTABLE && oldMode !== EXECUTABLE && 'executable',
    oldMode === EXECUTABLE && newMode !== EXECUTABLE && !file.deleted && 'no longer executable',
    endingsChange ? `line endings: ${before} → ${after}` : after && after !== 'LF' && `line endings: ${after}`,
  ].filter((label) => typeof label === 'string');
  const path = /\nrename to (.*)/.exec(text)?.[1] ?? (file.deleted ? file.from : file.to) ?? '';
  return { path, labels, additions, deletions, rows, mixedEndings: Boolean(endingsChange) || after === 'mixed' };
}

function rowOf(change: parseDiff.Change): Row {
  if (change.content.startsWith('\\')) return { kind: 'remark', text: change.content };
  const crlf = change.content.endsWith('\r');
  const text = change.content.slice(1, crlf ? -1 : undefined);
  if (change.type === 'normal') return { kind: 'same', text, crlf, old: change.ln1, line: change.ln2 };
  return { kind: change.type, text, crlf, [change.type === 'add' ? 'line' : 'old']: change.ln };
}

function endingsOf(rows: Row[], side: 'old' | 'line'): 'LF' | 'CRLF' | 'mixed' | undefined {
  const ended = rows.filter((row, at) => row[side] && !rows[at + 1]?.text.startsWith('\\ No newline'));
  const crlf = ended.filter((row) => row.crlf).length;
  if (ended.length === 0) return undefined;
  return crlf === 0 ? 'LF' : crlf === ended.length ? 'CRLF' : 'mixed';
}

export function placeOfRow(path: string, { line, old }: Row): Place {
  return line ? { path, line } : { path, old };
}

export function isAt(row: Row, { line, old }: Place): boolean {
  return line ? row.line === line : old !== undefined && row.old === old;
}

/** Reads a finding's `src/cart.js:12`. */
export function placeNamed(name: string): Place {
  const [, path = name, line] = /^(?:\.\/)?(.*?)(?::(\d+)(?:[-:]\d+)*)?$/s.exec(name) ?? [];
  return { path, line: line ? Number(line) : undefined };
}

/** Where the change has the title of the test with this id. No runner is asked for a test's line. */
export function placeOfTest(files: ChangedFile[], id: string): Place | undefined {
  const [first = '', ...names] = id.split(/ > |::/);
  // Without the parameters of pytest and JUnit. A subtest of Go's is found by its function.
  const title = (names.at(-1) ?? first).replace(/^(\w+)[[(/].*$/, '$1');
  const word = new RegExp(`(?<!\\w)${title.replace(/[^\w\s]/g, '\\$&')}(?!\\w)`);
  const namesFile = names.length > 0 && /\.[a-z]{1,4}$/.test(first);
  const candidates = files.filter(({ path }) => (namesFile ? path === first : /test|spec|\.rs$/i.test(path)));
  const places = candidates.flatMap(({ path, rows }) => {
    const row = rows.find(({ line, text }) => line && word.test(text));
    return row || namesFile ? { path, line: row?.line } : [];
  });
  // Of two namesakes, either may be the wrong one.
  return places.length === 1 ? places[0] : undefined;
}

/** The most files and rows on one page. A longer file has a page to itself. */
const PAGE_FILES = 25;
const PAGE_ROWS = 800;

export function pagesOf(files: ChangedFile[]): ChangedFile[][] {
  const pages: ChangedFile[][] = [];
  let rows = Infinity;
  for (const file of files) {
    if (rows + file.rows.length > PAGE_ROWS || pages.at(-1)?.length === PAGE_FILES) {
      pages.push([]);
      rows = 0;
    }
    pages.at(-1)!.push(file);
    rows += file.rows.length;
  }
  return pages;
}

export function totalOf(files: ChangedFile[]): Pick<ChangedFile, 'additions' | 'deletions'> {
  const sum = (side: 'additions' | 'deletions'): number => files.reduce((total, file) => total + file[side], 0);
  return { additions: sum('additions'), deletions: sum('deletions') };
}
