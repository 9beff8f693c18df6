// Rust keeps unit tests inside source files. They are put back item by item and where they are now, since a whole
// earlier module would not compile once a function has moved away with its test.
import { importsOf, itemsOf, type Item } from './rust-items';

/** A changed file's texts, of which a new or a deleted file lacks one. */
export interface RustFile {
  earlier: string;
  current: string;
  /** Whether only the tests' build has the file. */
  ofTests: boolean;
}

/** `place` is the file with the scope. */
type Placed = Item & { file: RustFile; place: string };

export interface RestoredTests {
  /** The new text of the files that need one, or that have taken in an earlier test. */
  texts: Map<RustFile, string>;
  /** The tests and helpers that are put back or taken away, by their file. */
  origins: Map<RustFile, Item[]>;
}

/** What is put back or taken away leaves other items unused, which a crate may deny. */
const ALLOW = '#[allow(warnings, unused)] ';
/** Stands for an item that is taken away, since a doc comment above it must have something to document. */
const NOTHING = 'const _: () = ();';

export function restoreRustTests(files: RustFile[]): RestoredTests {
  const read = (version: 'earlier' | 'current'): Placed[] =>
    files.flatMap((file, index) =>
      itemsOf(file[version], file.ofTests).map((item) => ({ ...item, file, place: `${index}${item.scope}` })),
    );
  const [earlier, current] = [read('earlier'), read('current')];
  const [before, now] = [earlier.filter(isRestorable), current.filter(isRestorable)];
  const predecessors = follow(before, now);
  const followed = new Set(predecessors.values());
  const [earlierAt, currentAt] = [grouped(earlier, ({ place }) => place), grouped(current, ({ place }) => place)];

  // By the place where they go.
  const restored = new Map<string, Placed[]>();
  const swaps = new Map([...predecessors].filter(([item, old]) => meaningOf(item) !== meaningOf(old)));
  for (const [item, old] of swaps) add(restored, item.place, old);
  // A test that is gone is objected to as that. But its name may live on, in or out of a macro's call.
  const words = new Set(now.flatMap(({ place, code }) => code.map((word) => `${place} ${word}`)));
  for (const old of before) {
    if (!followed.has(old) && mayBeTest(old) && words.has(`${old.place} ${old.name}`)) add(restored, old.place, old);
  }
  const added = now.filter((item) => !predecessors.has(item));
  const shadows = new Set(shadowsAmong(added, earlier));

  // New tests may need a helper in its new form, or bear the name of one that a call declares.
  const olds = [...restored.values()].flat();
  const dropsNewTests = shadows.size > 0 || olds.some((old) => old.kind !== 'test' || !followed.has(old));
  const edits = new Map([...swaps].map(([item, old]) => [item, lenient(old)]));
  for (const item of added) if (shadows.has(item) || (dropsNewTests && mayBeTest(item))) edits.set(item, NOTHING);
  for (const [place, items] of restored) {
    const neighbours = [...new Set(items.map((item) => item.place))].flatMap((origin) => earlierAt.get(origin)!);
    const lost = neighbours.filter((old) => isRestorable(old) && !followed.has(old) && !mayBeTest(old));
    const present = currentAt.get(place)!;
    const bound = new Set(present.flatMap(namesOf));
    const helpers = lost.filter(({ name }) => !bound.has(name));
    const imports = lostImports(neighbours, [...items, ...helpers], bound);
    const returning = [...helpers, ...items.filter((old) => !followed.has(old))];
    const textOf = (item: Placed): string => edits.get(item) ?? lenient(item);
    const texts = (isMacro: boolean): string[] =>
      returning.filter(({ kind }) => (kind === 'macro') === isMacro).map(lenient);
    // A macro is known only below its definition.
    edits.set(present[0]!, [...texts(true), textOf(present[0]!)].join('\n'));
    edits.set(present.at(-1)!, [textOf(present.at(-1)!), ...imports, ...texts(false)].join('\n'));
  }

  const edited = new Set([...edits.keys()].map(({ file }) => file));
  for (const [item, old] of predecessors) if (item.file !== old.file) edited.add(item.file);
  const inFile = grouped(current, ({ file }) => file);
  return {
    texts: new Map([...edited].map((file) => [file, rewrite(file.current, inFile.get(file)!, edits)])),
    origins: grouped([...olds, ...shadows], ({ file }) => file),
  };
}

/** Imports stay as they are now, because what they name may have moved. */
function isRestorable({ ofTests, kind }: Item): boolean {
  return ofTests && kind !== 'use' && kind !== 'mod';
}

function mayBeTest({ kind }: Item): boolean {
  return kind === 'test' || kind === 'call';
}

function namesOf(item: Item): string[] {
  return item.kind === 'use' ? importsOf(item).map(({ name }) => name) : mayBeTest(item) ? [] : [item.name];
}

/** Like an import, the way through the crate's modules to a name may change. */
function meaningOf({ code }: Item): string {
  return code.join(' ').replace(/\b(super|crate) :: ([a-z_]\w* :: )*/g, '');
}

/** The earlier item that each current one continues: in the same place if there is one, and unchanged if there is one. */
function follow(before: Placed[], now: Placed[]): Map<Placed, Placed> {
  const named = ({ kind, name }: Item): string => `${kind} ${name}`;
  const identities: ((item: Placed) => string)[] = [
    (item) => `${item.place} ${meaningOf(item)}`,
    (item) => `${item.place} ${named(item)}`,
    meaningOf,
    named,
  ];
  const found = new Map<Placed, Placed>();
  for (const identityOf of identities) {
    const taken = new Set(found.values());
    const free = grouped(before.filter((old) => !taken.has(old)).reverse(), identityOf);
    for (const item of now) {
      const old = found.has(item) ? undefined : free.get(identityOf(item))?.pop();
      if (old) found.set(item, old);
    }
  }
  return found;
}

/** New items that take a name which the earlier tests got from elsewhere, as an `assert_eq` of their own would. */
function shadowsAmong(added: Placed[], earlier: Placed[]): Placed[] {
  const isUse = (word: string, at: number, code: string[]): boolean =>
    !/^(\.|::|fn)$/.test(code[at - 1] ?? '') && (/^[A-Z]/.test(word) || /^[(!]$/.test(code[at + 1] ?? ''));
  const used = new Set(
    earlier.filter(isRestorable).flatMap(({ place, code }) => code.filter(isUse).map((word) => `${place} ${word}`)),
  );
  for (const { place, name } of earlier) used.delete(`${place} ${name}`);
  return added.filter((item) => !mayBeTest(item) && used.has(`${item.place} ${item.name}`));
}

/** A trait or a glob is needed without being named, but is only sure to be there still if it is not the crate's own. */
function lostImports(earlier: Item[], restored: Item[], bound: Set<string>): string[] {
  const words = new Set(restored.flatMap(({ code }) => code));
  const imports = new Map(
    earlier.flatMap((item) => (item.kind === 'use' ? importsOf(item) : [])).map(({ name, path }) => [name, path]),
  );
  return [...imports]
    .filter(([name, path]) => !bound.has(name) && (words.has(name) || /^(std::|core::|super::\*)/.test(path)))
    .map(([, path]) => `${ALLOW}use ${path};`);
}

function lenient({ ofTests, kind, text }: Item): string {
  return ofTests && kind !== 'call' ? ALLOW + text : text;
}

function rewrite(source: string, items: Placed[], edits: Map<Placed, string>): string {
  let [result, at] = ['', 0];
  for (const item of items) {
    result += source.slice(at, item.start) + (edits.get(item) ?? lenient(item));
    at = item.start + item.text.length;
  }
  return result + source.slice(at);
}

function grouped<Key>(items: Placed[], keyOf: (item: Placed) => Key): Map<Key, Placed[]> {
  const groups = new Map<Key, Placed[]>();
  for (const item of items) add(groups, keyOf(item), item);
  return groups;
}

function add<Key>(groups: Map<Key, Placed[]>, key: Key, item: Placed): void {
  (groups.get(key) ?? groups.set(key, []).get(key)!).push(item);
}
