import {
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  type Pair,
  Scalar,
  visit,
  type YAMLMap,
} from 'yaml';
import type { z } from 'zod';
import { messageOf, UsageError } from '../domain/errors';
import { documentOf, expand, MAX_YAML_BYTES, YamlProblem } from './yaml-document';

const MAX_PROBLEMS = 10;
const MAX_PATH = 20;

interface Problem {
  offset: number;
  path: readonly PropertyKey[];
  message: string;
}

/** Every error names the file, the line and the key. None quotes the line, which may hold a secret. */
export function parseYaml<T>(text: string, schema: z.ZodType<T>, fileName: string): T {
  if (Buffer.byteLength(text) > MAX_YAML_BYTES) throw new UsageError(`${fileName} is larger than the limit of 1 MB.`);
  const lineCounter = new LineCounter();
  // The library would read a file with bare CRs as one line, and so as one comment.
  const source = text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const document = documentOf(source, { lineCounter, merge: true });
  const refuse = (problems: Problem[]): UsageError => {
    const lines = [...oddSpaceBehind(problems, source), ...problems]
      .sort((a, b) => a.offset - b.offset)
      .slice(0, MAX_PROBLEMS)
      .map(({ offset, path, message }) =>
        [
          fileName,
          lineCounter.linePos(offset).line,
          path.length ? ` ${keyName(path)}: ${message}` : ` ${message}`,
        ].join(':'),
      );
    return new UsageError(lines.join('\n'));
  };

  const syntax = syntaxProblem(document);
  if (syntax) throw refuse([syntax]);
  keepVariablesAsWritten(document);
  let data: unknown;
  try {
    data = withoutEmptySections(document.toJS());
  } catch (error) {
    throw new UsageError(`${fileName}: ${messageOf(error)}`);
  }
  const parse = (): z.ZodSafeParseResult<T> => schema.safeParse(data, { error: explain });
  let result = parse();
  if (result.error && unquoteNumbers(data, result.error.issues)) result = parse();
  if (result.success) return result.data;
  throw refuse(
    result.error.issues.flatMap((issue) => {
      const paths = issue.code === 'unrecognized_keys' ? issue.keys.map((key) => [...issue.path, key]) : [issue.path];
      return paths.map((path) => ({ offset: offsetOf(document, path), path, message: issue.message }));
    }),
  );
}

/** Text copied from a web page has no-break spaces, which look like spaces and are none to YAML. */
function oddSpaceBehind(problems: Problem[], source: string): Problem[] {
  const lineOf = ({ offset }: Problem): number => source.lastIndexOf('\n', offset - 1) + 1;
  // As indentation, or after a colon or a dash, one also spoils lines other than its own.
  const structural = /^[ -]*(?:[^\s#:]+:)? *(?=[\u00a0\u2007\u202f])/m.exec(source);
  const start =
    structural?.index ??
    problems
      .slice(0, MAX_PROBLEMS)
      .map(lineOf)
      .find((at) => /^.*[\u00a0\u2007\u202f]/.test(source.slice(at)));
  if (start === undefined) return [];
  return [{ offset: start, path: [], message: 'this line has a no-break space; type an ordinary space in its place' }];
}

/** `steps: "40"` can mean only the number. Returns whether there was one such. */
function unquoteNumbers(data: unknown, issues: z.core.$ZodIssue[]): boolean {
  let found = false;
  for (const issue of issues) {
    if (issue.code !== 'invalid_type' || issue.expected !== 'number') continue;
    type Node = Record<PropertyKey, unknown> | undefined;
    const parent = issue.path.slice(0, -1).reduce((node, step) => node?.[step] as Node, data as Node);
    const key = issue.path.at(-1) ?? '';
    const text = parent?.[key];
    if (!parent || typeof text !== 'string' || !/^ *\d+(\.\d+)? *$/.test(text)) continue;
    parent[key] = Number(text);
    found = true;
  }
  return found;
}

/** Only the first, since the others tend to follow from it. Without one, the document is ready to be read. */
function syntaxProblem(document: Document): Problem | undefined {
  const at = (offset: number, message: string): Problem => ({ offset, message, path: pathAt(document, offset) });
  const [error] = document.errors;
  if (error?.code === 'MULTIPLE_DOCS') return at(error.pos[0], 'expected one YAML document; remove this ---');
  if (error) return at(error.pos[0], error.message);
  try {
    expand(document);
    // YAML silently drops the start of `! grep x` as a tag.
    visit(document, {
      Scalar(_key, { tag, range }) {
        if (tag?.startsWith('!')) throw new YamlProblem(range?.[0] ?? 0, 'a value that starts with ! needs quotes');
      },
    });
    return undefined;
  } catch (problem) {
    if (problem instanceof YamlProblem) return at(problem.offset, problem.message);
    throw problem;
  }
}

/** `PYTHON: 3.10` and `ZIP: 01234` would lose a zero as numbers. */
function keepVariablesAsWritten(document: Document): void {
  visit(document, {
    Pair(_key, { key, value }) {
      if (!isScalar(key) || !/^(env|setupEnv)$/.test(String(key.value)) || !isMap(value)) return;
      for (const variable of value.items) {
        // A new node, since an alias may share the old one.
        if (isScalar(variable.value)) variable.value = new Scalar(variable.value.source ?? variable.value.value);
      }
    },
  });
}

/** A file or a section whose lines are all commented out means the defaults. */
function withoutEmptySections(data: unknown): unknown {
  if (typeof data !== 'object' || Array.isArray(data)) return data;
  return Object.fromEntries(Object.entries(data ?? {}).map(([key, value]) => [key, value ?? undefined]));
}

const EXPECTED: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list, such as [a, b]',
  object: 'keys with values, such as { key: value }',
  record: 'keys with values, such as { key: value }',
};

function explain(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'unrecognized_keys') {
    const { shape, keyType } = (issue.inst?._zod.def ?? {}) as { shape?: object; keyType?: { options?: string[] } };
    const known = shape ? Object.keys(shape) : keyType?.options;
    return known ? `unknown key; the keys here are ${known.join(', ')}` : 'unknown key';
  }
  if (issue.code === 'invalid_value') return `expected one of ${issue.values.join(', ')}`;
  if (issue.code !== 'invalid_type') return undefined;
  const expected = `expected ${EXPECTED[issue.expected] ?? issue.expected}`;
  if (issue.input === undefined || issue.input === null) return `missing; ${expected}`;
  return issue.expected === 'string' && typeof issue.input !== 'object' ? `${expected}; put it in quotes` : expected;
}

/** Where the key at `path` is written or, if it is not, its nearest parent. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = 0;
  for (const step of path) {
    const pair = isMap(node) ? pairsOf(node).get(String(step)) : undefined;
    const written = isSeq(node) ? node.items[Number(step)] : pair?.key;
    if (!isNode(written)) break;
    offset = written.range?.[0] ?? offset;
    node = pair ? pair.value : written;
  }
  return offset;
}

const pairsByKey = new WeakMap<YAMLMap, Map<string, Pair>>();

function pairsOf(map: YAMLMap): Map<string, Pair> {
  if (!pairsByKey.has(map)) pairsByKey.set(map, new Map(map.items.map((pair) => [String(pair.key), pair])));
  return pairsByKey.get(map)!;
}

/** The last key that starts at or before `offset`. */
function pathAt(document: Document, offset: number): string[] {
  let path: string[] = [];
  visit(document, {
    Collection: (_key, _node, ancestors) => (ancestors.length > MAX_PATH ? visit.SKIP : undefined),
    Pair(_key, pair, ancestors) {
      if (!isScalar(pair.key) || (pair.key.range?.[0] ?? Infinity) > offset) return;
      path = [...ancestors.filter(isPair), pair].map(({ key }) => String(key));
    },
  });
  return path;
}

/** A control character or an odd space, which is often the very fault, is shown by its code. */
function keyName(path: readonly PropertyKey[]): string {
  const steps = path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step).slice(0, 100)}`));
  const code = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return steps
    .join('')
    .replace(/^\./, '')
    .replace(/(?! )[\p{C}\p{Z}]/gu, code);
}
