// CI files, tox and task runners say how a project is tested. They are read as evidence, and never run as they are:
// they also lint, upload and loop over versions, and their tools want the network.
import { posix } from 'node:path';
import { parse } from 'shell-quote';
import { quote } from '../../../domain/text/shell';

/** One command of a recipe. A word whose value cannot be known holds a `$`. */
export interface Call {
  words: string[];
  env: Record<string, string>;
  /** As in `Project`. */
  folder: string;
}

/** The commands of one CI job, tox environment or task. */
export interface Recipe {
  calls: Call[];
  /** The images of a CI job's services. */
  services?: string[];
}

const ASSIGNMENT = /^([A-Za-z_]\w*)=(.*)$/s;

export function readScript(script: string, folder: string, env: Record<string, string> = {}): Call[] {
  const calls: Call[] = [];
  for (const words of script.replaceAll('\\\n', ' ').split('\n').flatMap(commandsIn)) {
    const start = words.findIndex((word) => !ASSIGNMENT.test(word) && word !== 'export' && word !== 'env');
    const assignments = words.slice(0, start < 0 ? undefined : start).map((word) => ASSIGNMENT.exec(word));
    const own = { ...env, ...Object.fromEntries(assignments.flatMap((found) => (found ? [found.slice(1)] : []))) };
    if (start < 0) env = own;
    else if (words[start] === 'cd') folder = folderIn(folder, words[start + 1] ?? '');
    else calls.push({ words: words.slice(start), env: own, folder });
  }
  return calls;
}

function commandsIn(line: string): string[][] {
  const commands: string[][] = [[]];
  let isRedirected = false;
  for (const token of parse(line.replace(/\$\{\{.*?\}\}|\$\([^()]*\)|\$\{[^}]*\}?|`.*?`/g, '$$_'), () => '$')) {
    const word = typeof token === 'string' ? token : 'pattern' in token ? token.pattern : undefined;
    if (word !== undefined) {
      if (!isRedirected) commands.at(-1)!.push(word);
    } else if (typeof token === 'object' && 'op' in token) {
      isRedirected = /[<>]/.test(token.op);
      if (!isRedirected) commands.push([]);
    }
  }
  return commands;
}

export function folderIn(folder: string, path: string): string {
  return posix.join(folder, path, './').replace(/^\.\//, '');
}

/** The values that follow any of `flags`, as `--flag value` or `--flag=value`. */
export function valuesOf(words: string[], ...flags: string[]): string[] {
  return words
    .flatMap((word, index) => {
      if (flags.includes(word)) return words[index + 1] ?? [];
      return flags.flatMap((flag) => (word.startsWith(`${flag}=`) ? word.slice(flag.length + 1) : []));
    })
    .filter((value) => !value.includes('$'));
}

/** Variables that steer CI's own tools, or that would take the gate's place of things away. */
const NOT_FOR_TESTS =
  /^(CI|PATH|HOME|TERM|\w*COLORS?|(COVERAGE|PIP|UV|POETRY|TOX|GITHUB|RUSTUP|SEPTET|PYTEST)\w*|\w*(_VERSION|FLAGS|_OPTS|_OPTIONS)|CARGO_(HOME|TERM\w*|TARGET\w*)|GO(PATH|OS|ARCH|PROXY|TOOLCHAIN)|VIRTUAL\w*|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|(DATABASE|REDIS)_URL)$/;

/** A command line with the variables that the project's own call sets. */
export function commandLine(words: string[], env: Record<string, string> = {}): string {
  const variables = Object.entries(env)
    .filter(([name, value]) => /^[A-Za-z_]\w*$/.test(name) && !NOT_FOR_TESTS.test(name) && !/[$\n]/.test(value))
    .map(([name, value]) => `${name}=${word(value)}`);
  return [...variables, ...words.map(word)].join(' ');
}

/** Quotes only what needs it, since people read these commands. */
export function word(text: string): string {
  return /^[\w./=:,@+-]+$/.test(text) ? text : quote(text);
}
