export type NoteLikeness = 'same' | 'maybe' | 'different';

/** The share of the shorter title's terms that the other must have too, for the two to be a probable repeat. */
const PROBABLE_OVERLAP = 0.4;

/**
 * Compares two note titles. `same` merges notes without asking anybody, so it takes the same words in the same order:
 * a moved word, a negation or a single symbol can change the meaning.
 */
export function compareNotes(a: string, b: string): NoteLikeness {
  if (wording(a) === wording(b)) return 'same';
  const [first, second] = [read(a), read(b)];
  if (MARKS.some((kind) => disagree(first.marks[kind], second.marks[kind]))) return 'different';
  return overlap(first, second) >= PROBABLE_OVERLAP ? 'maybe' : 'different';
}

/** Quoted text, or else a run of the characters that words, paths and identifiers are made of. */
const CASED_PIECE = /`[^`]*`|"[^"]*"|[\p{Script=Latin}\p{Script=Cyrillic}\p{Script=Greek}\p{M}\d_$@./\\-]+/gu;
const PLAIN_WORD = /^(?:\p{Lu}?\p{Ll}*|\p{Lu}+)(?:-\p{Lu}?\p{Ll}+)*\.?$/u;

/** The title, but for spacing, a closing full stop, and the case of ordinary words. In code, case counts. */
function wording(title: string): string {
  return title
    .normalize('NFC')
    .replace(/[‘’]/g, "'")
    .replace(/[“”]/g, '"')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/(?<=[\p{L}\p{M}\p{N})`"'])[.。।]$/u, '')
    .replace(CASED_PIECE, (piece) => (PLAIN_WORD.test(piece) ? piece.toLowerCase() : piece));
}

const MARKS = ['numbers', 'identifiers', 'paths', 'methods'] as const;

/** A mark is a list of parts, so that `login.ts` can be seen to be short for `src/auth/login.ts`. */
type Mark = string[];

interface Title {
  /** What tells notes apart. */
  marks: Record<(typeof MARKS)[number], Mark[]>;
  /** What the note is about, without grammar. */
  terms: Set<string>;
}

const NUMBER = /\p{Nd}+(?:[.,]\p{Nd}+)*/gu;
const METHOD = /\b(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)\b|\b(?:get|head|post|put|patch|delete|options)(?= \/)/g;
/** Stops at scripts that attach particles or use no spaces, so `login.ts에` gives `login.ts`. */
const CODE_PIECE = /`[^`\s]+`|[\p{Script=Latin}\p{Script=Cyrillic}\d_$@:{}./\\-]+(?:\(\))?/gu;
const PATH = /^[./\\]+\w|[/\\].*[/\\.:{]|\/$|\w\w\.[a-z][a-z\d]{0,4}$|^(?:src|lib|app|api|docs?|tests?|pkg|cmd)\//;
const IDENTIFIER = /^`|\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}|_|\(\)$|^--\w|\w\w(?:\.|::)\p{L}|^\p{Lu}+-\d|^\p{L}+\d/u;

function read(title: string): Title {
  const text = title.normalize('NFKC');
  const pieces = (text.match(CODE_PIECE) ?? []).map((piece) => piece.replace(/(?::\d+){0,2}[.:]?$/, ''));
  const isPath = (piece: string): boolean => PATH.test(piece.replaceAll('`', ''));
  return {
    marks: {
      numbers: (text.match(NUMBER) ?? []).map((number) => [number.replace(/[.,](?=\d{3}\b)|^0+(?=\d)/g, '')]),
      identifiers: pieces.filter((piece) => !isPath(piece) && IDENTIFIER.test(piece)).map(parts),
      paths: pieces.filter(isPath).map(parts),
      methods: (text.match(METHOD) ?? []).map((method) => [method.toLowerCase()]),
    },
    terms: new Set(terms(text)),
  };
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
  never any all its but into than there should must can cannot
  der die das den dem des ein eine einen ist sind wird werden nicht kein keine und von mit für
  les une est sont pas dans pour par sur los las del una para por con está están não que non per della
  для нет при 않음 않는 않습 않았 없음 없습 없다 있음 있습`.split(/\s+/),
);

/** Stems stand in for words, since endings are where most languages inflect. Unspaced scripts give letter pairs. */
function terms(text: string): string[] {
  const spaced = text.replace(/(?<=\p{Ll})(?=\p{Lu})/gu, ' ').toLowerCase();
  return [...spaced.matchAll(TERM)].flatMap(({ 0: word, groups }) => {
    if (groups?.unspaced) return word.length === 1 ? [word] : [...word].slice(1).map((it, at) => word[at] + it);
    if (groups?.number) return [word.replace(/^0+(?=\d)/, '')];
    if (groups?.hangul) return GRAMMAR.has(word.slice(0, 2)) ? [] : [word.slice(0, 2)];
    return word.length < 3 || GRAMMAR.has(word) ? [] : [word.replace(/(?<=.{3})(?:s|.?ed|.?ing)$/, '').slice(0, 4)];
  });
}

function overlap(first: Title, second: Title): number {
  const fewest = Math.min(first.terms.size, second.terms.size);
  // A title with no terms gives nothing to go by.
  if (fewest === 0) return 1;
  return [...first.terms].filter((term) => second.terms.has(term)).length / fewest;
}
