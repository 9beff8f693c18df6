import { ToolError } from '../../domain/errors';
import { trimmed } from './lines';

const indentOf = (line: string): string => /^[ \t]*/.exec(line)![0];
const hasTab = (line: string): boolean => line.startsWith('\t');
/** The ` * ` of a block comment is no indentation. */
const hasSpaces = (line: string): boolean => /^ {2,}\S/.test(line);
const tabsOf = (line: string): number => /^\t*/.exec(line)![0].length;

/** How a file is indented. */
export interface Style {
  /** All but a few lines, such as those of a long string. */
  tabs: boolean;
  /** How many spaces its lines step in by. */
  step?: number;
}

export function styleOf(lines: string[]): Style {
  const widths = lines.filter((line) => trimmed(line) !== '').map((line) => /^ */.exec(line)![0].length);
  const steps = widths.map((width, at) => width - (widths[at - 1] ?? width));
  const counts = [4, 2, 3].map((step) => ({ step, count: steps.filter((each) => each === step).length }));
  const [commonest] = counts.filter(({ count }) => count > 0).sort((a, b) => b.count - a.count);
  return { tabs: lines.filter(hasTab).length > 10 * lines.filter(hasSpaces).length, step: commonest?.step };
}

/**
 * For lines that matched only with their indentation ignored. Gives a new line the indentation that the file has where
 * the model wrote the same, or the nearest shorter one, and what is beyond that in the file's tabs or spaces.
 */
export function reindenter(wanted: string[], found: string[], added: string[], file: Style): (line: string) => string {
  /** Null where the file has two for the one that was written. */
  const real = new Map<string, string | null>();
  for (const [at, line] of wanted.entries()) {
    if (trimmed(line) === '') continue;
    const [written, indent] = [indentOf(line), indentOf(found[at]!)];
    real.set(written, real.has(written) && real.get(written) !== indent ? null : indent);
  }
  const lengths = [...new Set([...real.keys()].map(({ length }) => length))].sort((a, b) => b - a);
  const convert = converter(real, [...wanted, ...added], file);
  return (line) => {
    if (trimmed(line) === '') return line;
    const written = indentOf(line);
    const known = lengths.find((length) => length <= written.length && real.has(written.slice(0, length)));
    const start = known === undefined ? '' : real.get(written.slice(0, known));
    if (typeof start !== 'string') {
      throw new ToolError(
        'The text matches only if its indentation is ignored. Read the lines again and copy them exactly.',
      );
    }
    return start + convert(written.slice(known)) + line.slice(written.length);
  };
}

/** Turns the model's levels of indentation into the file's, where one writes tabs and the other spaces. */
function converter(real: Map<string, string | null>, written: string[], file: Style): (indent: string) => string {
  const pairs = [...real].flatMap(([ours, theirs]): [string, string][] => (theirs === null ? [] : [[ours, theirs]]));
  const here = pairs.map(([, theirs]) => `${theirs}x`);
  const fileHasTabs = here.some(hasTab) || (!here.some(hasSpaces) && file.tabs);
  if (fileHasTabs && !written.some(hasTab)) {
    const level = ' '.repeat(levelWidth(pairs, styleOf(written)));
    return (indent) => indent.replaceAll(level, '\t');
  }
  if (!fileHasTabs && pairs.some(([ours]) => hasTab(ours))) {
    const level = ' '.repeat(
      levelWidth(
        pairs.map(([ours, theirs]) => [theirs, ours]),
        file,
      ),
    );
    return (indent) => indent.replaceAll('\t', level);
  }
  return (indent) => indent;
}

/** How many spaces stand for a tab: by two lines of different depth, else by how `spaced` steps in, else by one line. */
function levelWidth(pairs: [spaces: string, tabs: string][], spaced: Style): number {
  const depths = pairs.map(([spaces, tabs]) => ({
    spaces: spaces.length - tabs.length + tabsOf(tabs),
    tabs: tabsOf(tabs),
  }));
  const [first = { spaces: 0, tabs: 0 }] = depths;
  const other = depths.find(({ tabs }) => tabs !== first.tabs);
  const guesses = [
    other && (other.spaces - first.spaces) / (other.tabs - first.tabs),
    spaced.step,
    first.spaces / first.tabs,
  ];
  return guesses.find((width) => width && [2, 3, 4, 8].includes(width)) ?? 4;
}

/**
 * For text that matched exactly, but showed the model no tab: if the file has tabs and the new lines only spaces,
 * they get tabs. `beside` is the file's line at which they go in.
 */
export function withTabsOf(file: Style, beside: string, wanted: string[], added: string[]): string[] {
  const first = added.find(hasSpaces);
  // In a string of several lines, spaces may be data.
  const isDeliberate = [...wanted, ...added].some(hasTab) || added.some((line) => /`|"""|'''|<<-?['"\w]/.test(line));
  if (!first || isDeliberate || !file.tabs || [beside, ...wanted].some(hasSpaces)) return added;
  const width = [4, 2, 8].find((each) => [0, 1].includes(Math.floor(indentOf(first).length / each) - tabsOf(beside)));
  return width
    ? added.map((line) => line.replace(/^ +/, (indent) => indent.replaceAll(' '.repeat(width), '\t')))
    : added;
}
