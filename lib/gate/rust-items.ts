// Reads a Rust file as far as its items, in one pass. Any text is accepted: whether it compiles is for Cargo to say.

export interface Item {
  /** The inline modules around it, such as `::tests`. */
  scope: string;
  /** `call` is a macro's, which may well declare tests. `mod` is a module in another file. */
  kind: 'test' | 'call' | 'macro' | 'use' | 'mod' | 'other';
  /** For a call, the first word of its arguments; for an `impl`, its header. */
  name: string;
  /** Whether only the tests' build has it. */
  ofTests: boolean;
  /** Its tokens, which leave out comments and layout. */
  code: string[];
  text: string;
  start: number;
}

interface Token {
  text: string;
  start: number;
  /** For an opening bracket, the index of the one that closes it. */
  closer?: number;
}

/** A quote that begins no character begins a lifetime, and is a token of its own. */
const TOKEN = /\/\/.*|\/\*|[bc]?r(#*)"|"[^"\\]*(?:\\[^][^"\\]*)*"?|'(?:\\.[^'\n]{0,9}|[^\\'])'|[\p{L}\p{N}_]+|::|\S/gu;
const WORD = /^[\p{L}_]/u;
const TEST_ATTRIBUTE = /^(\w+::)*(\w*test|test_case|quickcheck)\b/;
const QUALIFIER = /^(pub|async|unsafe|extern|".*)$/s;
const MAX_DEPTH = 32;

function tokensOf(source: string): Token[] {
  const tokens: Token[] = [];
  const open: Token[] = [];
  const [next, comment] = [new RegExp(TOKEN), /\/\*|\*\/|$/g];
  for (let match; (match = next.exec(source));) {
    const [first, hashes] = match;
    if (first === '/*') {
      comment.lastIndex = next.lastIndex;
      for (let depth = 1; depth > 0;) depth += comment.exec(source)![0] === '/*' ? 1 : -1;
      next.lastIndex = comment.lastIndex;
    } else if (hashes !== undefined) {
      const end = source.indexOf(`"${hashes}`, next.lastIndex);
      next.lastIndex = end < 0 ? source.length : end + 1 + hashes.length;
    }
    if (/^\/[/*]/.test(first)) continue;
    const token = { text: source.slice(match.index, next.lastIndex), start: match.index };
    if (/^[([{]/.test(first)) open.push(token);
    else if (/^[)\]}]/.test(first) && open.length > 0) open.pop()!.closer = tokens.length;
    tokens.push(token);
  }
  return tokens;
}

function needsTests(attribute: string): boolean {
  return /^cfg\((test\)|all\((.*,)?test[,)])/.test(attribute.replace(/(any|not)\([^()]*\)/g, ''));
}

/** The items of a file and of its inline modules, in order. */
export function itemsOf(source: string, isTestFile = false): Item[] {
  const tokens = tokensOf(source);
  const items: Item[] = [];
  const text = (at: number): string => tokens[at]?.text ?? '';
  const past = (at: number): number => (tokens[at]?.closer ?? at) + 1;
  const code = (from: number, to: number): string[] => tokens.slice(from, to).map((token) => token.text);

  const read = (at: number, end: number, scope: string, inTests: boolean, depth: number): void => {
    while (at < end) {
      if (text(at) === '#' && text(at + 1) === '!') {
        inTests ||= needsTests(code(at + 3, past(at + 2)).join(''));
        at = past(at + 2);
        continue;
      }
      const first = at;
      const attributes: string[] = [];
      for (; text(at) === '#'; at = past(at + 1)) attributes.push(code(at + 2, past(at + 1)).join(''));
      const isQualifier = (): boolean =>
        QUALIFIER.test(text(at)) || text(at) === '(' || (text(at) === 'const' && /^(fn|unsafe)$/.test(text(at + 1)));
      while (at < end && isQualifier()) at = past(at);
      const head = at;
      const endsAtBrace = !/^(use|const|static|type)$/.test(text(head));
      while (at < end - 1 && text(at) !== ';' && !(endsAtBrace && text(at) === '{')) at = past(at);
      const body = at;
      at = Math.min(past(at), end);

      const isTest = attributes.some((attribute) => TEST_ATTRIBUTE.test(attribute));
      const ofTests = inTests || isTest || attributes.some(needsTests);
      if (text(head) === 'mod' && text(body) === '{' && depth < MAX_DEPTH) {
        const name = text(head + 1);
        read(
          body + 1,
          at - 1,
          `${scope}::${name}`,
          ofTests || (name === 'tests' && text(head - 1) !== 'pub'),
          depth + 1,
        );
      } else if (head < body) {
        if (at < end && text(at) === ';') at++;
        const [{ start }, last] = [tokens[first]!, tokens[at - 1]!];
        const whole = { code: code(first, at), text: source.slice(start, last.start + last.text.length), start };
        items.push({ scope, ofTests, ...whole, ...identityOf(code(head, at), body - head, isTest) });
      }
    }
  };
  read(0, tokens.length, '', isTestFile, 0);
  return items;
}

function identityOf(code: string[], body: number, isTest: boolean): Pick<Item, 'kind' | 'name'> {
  const [keyword = ''] = code;
  const wordAfter = (at: number): string =>
    code.find((word, index) => index > at && WORD.test(word) && word !== 'mut') ?? keyword;
  if (keyword === 'macro_rules') return { kind: 'macro', name: wordAfter(0) };
  if (keyword === 'use' || keyword === 'mod') return { kind: keyword, name: wordAfter(0) };
  if (keyword === 'impl') return { kind: 'other', name: code.slice(0, body).join(' ') };
  if (code[1] === '!' || code[1] === '::') {
    const bang = code.indexOf('!');
    const declaresStatics = /^(thread_local|lazy_static)$/.test(code[bang - 1] ?? '');
    return { kind: declaresStatics ? 'other' : 'call', name: wordAfter(bang) };
  }
  return { kind: isTest ? 'test' : 'other', name: wordAfter(0) };
}

/** Each path that a `use` brings in, under the name that it binds. A glob, and a trait `as _`, go by their path. */
export function importsOf({ code }: Item): { name: string; path: string }[] {
  const imports: { name: string; path: string }[] = [];
  const prefixes = [''];
  let [path, name] = ['', ''];
  for (const token of code.slice(code.indexOf('use') + 1)) {
    if (token === '{') prefixes.push(path);
    else if (/^[,;}]$/.test(token)) {
      if (name) imports.push({ name: /^[*_]$/.test(name) ? path : name, path });
      if (token === '}') prefixes.pop();
      [path, name] = [prefixes.at(-1) ?? '', ''];
    } else if (token === 'self' && name && prefixes.length > 1) path = path.slice(0, -2);
    else {
      path += token === 'as' ? ' as ' : token;
      if (token !== '::') name = token;
    }
  }
  return imports;
}
