// An earlier test imports source from where it was. Moving source is honest, so those imports, and no others, are updated.

/** Statements that name a module, in JavaScript, Python, Go, Rust and Java. */
const IMPORTS = new RegExp(
  [
    /import\s[^;'"()]*?\sfrom\s*['"].*/,
    /(?:const|let|var)\s+(?:\{[^{}]*\}|[\w$]+)\s*=\s*(?:await import|require)\(.*/,
    /(?:jest|vi)\.mock\(\s*['"][^'"]*['"]/,
    /from\s+[\w.]+\s+import\s+(?:\([^)]*\)|.*)/,
    /use\s[^;]*;/,
    /(?:import|package)\s+[^(\s].*/,
    /(?:[\w.]+ )?"[\w./-]+"\r?$/,
  ]
    .map((statement) => `^[ \\t]*${statement.source}`)
    .join('|'),
  'gm',
);

const KEYWORDS = new Set('import from const let var require await use static as type js ts mjs cjs src'.split(' '));

function wordsOf(text: string): string[] {
  return (text.match(/[\p{L}\d_$]+/gu) ?? []).filter((word) => !KEYWORDS.has(word));
}

/** The name by which a source file is imported: its own, or its folder's. */
function moduleName(path: string): string[] {
  const [stem = '', folder = ''] = path
    .replace(/\.\w+$/, '')
    .split('/')
    .reverse();
  if (path.endsWith('.go')) return wordsOf(folder || stem);
  return wordsOf(/^(index|__init__|mod|lib)$/.test(stem) ? folder || stem : stem);
}

function namesAny(statement: string, paths: string[]): boolean {
  const words = new Set(wordsOf(statement));
  return paths.map(moduleName).some((name) => name.length > 0 && name.every((word) => words.has(word)));
}

/** Whether a source text seems to import the file. */
export function importsFile(text: string, path: string): boolean {
  return (text.match(IMPORTS) ?? []).some((statement) => namesAny(statement, [path]));
}

export interface Moves {
  /** Source files that are no longer there. */
  vanished: string[];
  /** Source files that are new or changed. */
  arrived: string[];
  /** Whether the test file itself moved. */
  testMoved: boolean;
}

/** The earlier text of a test, with the current text's imports in the place of those that a move has broken. */
export function followMoves(earlier: string, current: string, { vanished, arrived, testMoved }: Moves): string {
  const before = new Set(earlier.match(IMPORTS));
  const now = new Set(current.match(IMPORTS));
  const unused = new Set([...now].filter((statement) => !before.has(statement)));
  const isPackage = (statement: string): boolean => statement.startsWith('package ');
  const succeeds = (statement: string, old: string): boolean => {
    if (isPackage(old) || isPackage(statement)) return testMoved && isPackage(old) && isPackage(statement);
    const [words, oldWords] = [wordsOf(statement), wordsOf(old)];
    if (testMoved && words.join() === oldWords.join()) return true;
    return namesAny(old, vanished) && namesAny(statement, arrived) && words.some((word) => oldWords.includes(word));
  };
  return earlier.replace(IMPORTS, (old) => {
    if (now.has(old)) return old;
    const successors = [...now].filter((statement) => !before.has(statement) && succeeds(statement, old));
    return successors.length === 0 ? old : successors.filter((statement) => unused.delete(statement)).join('\n');
  });
}
