// The library checks keys and resolves aliases in quadratic time, so both are done here, in one pass.
import { type Document, isAlias, isCollection, isMap, isPair, isScalar, type Node, parseDocument } from 'yaml';

export const MAX_YAML_BYTES = 1024 * 1024;
/** What aliases may expand a document to, in characters. */
const MAX_EXPANDED = 16 * MAX_YAML_BYTES;
const NODE_SIZE = 16;
const MAX_DEPTH = 100;

export class YamlProblem extends Error {
  constructor(
    readonly offset: number,
    message: string,
  ) {
    super(message);
  }
}

type Options = NonNullable<Parameters<typeof parseDocument>[1]>;

export function documentOf(text: string, options: Options): Document {
  return parseDocument(text, { ...options, uniqueKeys: false, prettyErrors: false, logLevel: 'error' });
}

/** For other tools' files, whose faults are not ours to explain. Throws if the text cannot be read. */
export function readYaml(text: string, options: Options = {}): unknown {
  if (Buffer.byteLength(text) > MAX_YAML_BYTES) throw new YamlProblem(0, 'larger than the limit of 1 MB');
  const document = documentOf(text, options);
  if (document.errors[0]) throw document.errors[0];
  expand(document);
  return document.toJS();
}

/** Puts in each alias's place what it names. Throws a `YamlProblem` for that or for a repeated key. */
export function expand(document: Document): void {
  const anchors = new Map<string, { node: Node; size: number }>();
  let size = 0;

  function walk<T>(item: T, depth: number): T {
    if (isPair(item)) return Object.assign(item, { key: walk(item.key, depth), value: walk(item.value, depth) });
    if (!isAlias(item) && !isScalar(item) && !isCollection(item)) return item;
    const problem = (message: string): YamlProblem => new YamlProblem(item.range?.[0] ?? 0, message);
    if (depth > MAX_DEPTH) throw problem(`nested deeper than the limit of ${MAX_DEPTH} levels`);
    if (isAlias(item)) {
      const named = anchors.get(item.source);
      // YAML reads the start of `*.xml` as an alias.
      if (!named) throw problem('a value that starts with * needs quotes');
      if ((size += named.size) > MAX_EXPANDED) throw problem('aliases make the file too large');
      return named.node as T;
    }
    const before = size;
    size += NODE_SIZE + (isScalar(item) ? (item.source?.length ?? 0) : 0);
    if (isMap(item)) refuseRepeats(item.items.map(({ key }) => key));
    if (isCollection(item)) item.items = item.items.map((each) => walk(each, depth + 1));
    if (item.anchor) anchors.set(item.anchor, { node: item, size: size - before });
    item.anchor = undefined;
    return item;
  }
  document.contents = walk(document.contents, 0);
}

function refuseRepeats(keys: unknown[]): void {
  const seen = new Set<unknown>();
  for (const key of keys.filter(isScalar)) {
    if (seen.has(key.value)) throw new YamlProblem(key.range?.[0] ?? 0, 'Map keys must be unique');
    seen.add(key.value);
  }
}
