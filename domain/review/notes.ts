export type NoteLikeness = 'same' | 'maybe' | 'different';

/** The share of the shorter title's terms that the other must have too, for the two to be a probable repeat. */
const PROBABLE_OVERLAP = 0.4;
/** Bounds the work, which runs in workflow code. A certain repeat is still compared whole. */
const READ_CHARACTERS = 1000;

/**
 * Compares two note titles. `same` merges notes without asking anybody, so it takes the same words in the same order:
 * a moved word, a negation or a single symbol can change the meaning.
 */
export function compareNotes(a: string, b: string): NoteLikeness {
  if (wording(a) === wording(b)) return 'same';
  const [first, second] = [read(a), read(b)];
  if (MARKS.some((kind) => disagree(first.marks[kind], second.marks[kind]))) return 'different';
  return overlap(first, second) >= PROBABLE_OVERLAP || mayBeTranslation(first, second) ? 'maybe' : 'different';
}

const QUOTED = /(`[^`]*`|"[^"]*")/;
/** A run of the characters that words, paths, flags and identifiers are made of. */
const CASED_PIECE = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}\d_$@./\\-]+/gu;
const PLAIN_WORD = /^(?:\p{Lu}?\p{Ll}+|\p{Lu}+)(?:-\p{Lu}?\p{Ll}+)*\.?$/u;
const UNIT = /^[kmgt]b$/i;

/** The title, but for spacing, a closing stop, backticks, and the case of ordinary words. In code, case counts. */
function wording(title: string): string {
  const fold = (piece: string): string => (PLAIN_WORD.test(piece) && !UNIT.test(piece) ? piece.toLowerCase() : piece);
  return title
    .normalize('NFC')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .trim()
    .replace(/(?<=[\p{L}\p{M}\p{N})`"'])[.!。।]$/u, '')
    .split(QUOTED)
    .map((text, index) => (index % 2 ? text.replaceAll('`', '') : text.replace(/\s+/g, ' ').replace(CASED_PIECE, fold)))
    .join('');
}

const MARKS = ['numbers', 'identifiers', 'paths', 'methods'] as const;

/** A mark is a list of parts, so that `login.ts` can be seen to be short for `src/auth/login.ts`. */
type Mark = string[];

interface Title {
  /** What tells notes apart. */
  marks: Record<(typeof MARKS)[number], Mark[]>;
  /** What the note is about, without grammar. */
  terms: Set<string>;
  latin: boolean;
}

const NUMBER = /\p{Nd}+(?:[.,]\p{Nd}+)*/gu;
const METHOD = /\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b|\b(?:get|head|post|put|patch|delete|options)(?= \/)/gu;
/** Stops at scripts that attach particles or use no spaces, so `login.ts에` gives `login.ts`. */
const CODE_PIECE = /`[^`\s]+`|[\p{sc=Latin}\p{sc=Cyrillic}\d_$@:{}./\\-]+(?:\(\))?/gu;
const PATH =
  /[/\\]\.?[\p{L}_]|\w\.(?:[a-z]{1,3}|json|yaml|toml|html|java|lock|scss|swift|proto)$(?<!\.(?:id|url|key|get|set))/u;
/** A route is one part, since `/users` is not short for `/admin/users`. */
const ROUTE = /^`?\/[^.]*$/;
const IDENTIFIER = /^`|\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}|_|\(\)$|^--\w|\w\w(?:\.|::)\p{L}|^\p{Lu}+-\d|^\p{L}+\d/u;
const PROSE = /^(?:e\.g|i\.e|and\/or|read\/write|input\/output|i\/o|n\/a|true\/false|on\/off)$/i;

function read(title: string): Title {
  const text = title.slice(0, READ_CHARACTERS).normalize('NFKC');
  const pieces = (text.match(CODE_PIECE) ?? [])
    .map((piece) => piece.replace(/(?::\d+){0,2}[.:]?$/, ''))
    .filter((piece) => !PROSE.test(piece));
  const isPath = (piece: string): boolean => PATH.test(piece.replaceAll('`', ''));
  const identifiers = pieces.filter((piece) => !isPath(piece) && IDENTIFIER.test(piece)).map(parts);
  const withoutFolders = text.replace(CODE_PIECE, (piece) => (isPath(piece) ? fileStem(piece) : piece));
  return {
    marks: {
      numbers: (text.match(NUMBER) ?? []).map((number) => [plainNumber(number)]),
      identifiers,
      paths: pieces.filter(isPath).map((path) => (ROUTE.test(path) ? [parts(path).join('/')] : parts(path))),
      methods: (text.match(METHOD) ?? []).map((method) => [method.toLowerCase()]),
    },
    terms: new Set([...terms(withoutFolders), ...identifiers.map((mark) => mark.join('.'))]),
    latin: !/(?!\p{sc=Latin})\p{L}/u.test(text),
  };
}

/** Two notes on one file share its whole path, which should weigh no more than one word. */
function fileStem(path: string): string {
  return path.replace(/^.*[/\\](?=[\p{L}_])/u, '').replace(/\..*/, '');
}

/** Without leading zeros, or the separators of thousands. */
function plainNumber(number: string): string {
  return /^[1-9]\d{0,2}([.,]\d{3})+$/.test(number) ? number.replace(/\D/g, '') : number.replace(/^0+(?=\d)/, '');
}

/** `refresh_token` and `refreshToken` give the same part, and so do `:id` and `{id}`. */
function parts(piece: string): Mark {
  return piece
    .toLowerCase()
    .split(/[/\\.]|::/)
    .map((part) => part.replace(/[^\p{L}\p{N}]/gu, ''))
    .filter(Boolean);
}

/** Each names something that the other does not. A title that only adds detail may still be a repeat. */
function disagree(first: Mark[], second: Mark[]): boolean {
  const hasOwn = (own: Mark[], other: Mark[]): boolean => own.some((mark) => !other.some((it) => alike(mark, it)));
  return hasOwn(first, second) && hasOwn(second, first);
}

function alike(a: Mark, b: Mark): boolean {
  const [short, long] = a.length <= b.length ? [a, b] : [b, a];
  return short.every((part, index) => part === long[long.length - short.length + index]);
}

const UNSPACED = '\\p{scx=Han}\\p{scx=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}';
const TERM = new RegExp(
  `(?<unspaced>[${UNSPACED}]+)|(?<hangul>\\p{sc=Hangul}+)|(?<number>\\p{Nd}+)|` +
    `(?:(?![${UNSPACED}\\p{sc=Hangul}\\p{sc=Hiragana}])[\\p{L}\\p{M}])+`,
  'gu',
);

/** Words that any two titles may share. Those of one or two letters are left out by their length. */
const GRAMMAR = new Set(
  `the and are was were has have had not does doesn don isn aren for with without from that this when been yet still
  never any all its but into than there should must can cannot missing lacks
  der die das den dem des ein eine einen ist sind wird werden nicht kein keine und von mit für
  les une est sont pas dans pour par sur los las del una para por con está están não que non per della
  для нет при 않음 않는 않습 않았 없음 없습 없다 있음 있습`.split(/\s+/),
);

const ENDING = /(?<=.{3})(?:s|(?<=(.))\1?(?:ed|ing))$/;

/** Stems stand in for words, since endings are where most languages inflect. Unspaced scripts give letter pairs. */
function terms(text: string): string[] {
  const spaced = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').toLowerCase();
  return [...spaced.matchAll(TERM)].flatMap(({ 0: word, groups }) => {
    if (groups?.unspaced) return word.length === 1 ? [word] : [...word].slice(1).map((it, at) => word[at] + it);
    if (groups?.number) return [plainNumber(word)];
    if (groups?.hangul) return GRAMMAR.has(word.slice(0, 2)) ? [] : [word.slice(0, 2)];
    return word.length < 3 || GRAMMAR.has(word) ? [] : [word.replace(ENDING, '').slice(0, 4)];
  });
}

function overlap(first: Title, second: Title): number {
  const fewest = Math.min(first.terms.size, second.terms.size);
  // A title with no terms gives nothing to go by.
  if (fewest === 0) return 1;
  return [...first.terms].filter((term) => second.terms.has(term)).length / fewest;
}

/** Titles in two scripts share no words, so a shared mark is all that can show a repeat. */
function mayBeTranslation(first: Title, second: Title): boolean {
  const shares = (kind: (typeof MARKS)[number]): boolean =>
    first.marks[kind].some((mark) => second.marks[kind].some((other) => alike(mark, other)));
  return first.latin !== second.latin && MARKS.some(shares);
}
