import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Command } from 'commander';
import { parse } from 'shell-quote';

const ROOT = join(__dirname, '../..');
const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const filesIn = (folder: string, name: RegExp) =>
  (readdirSync(join(ROOT, folder), { recursive: true }) as string[])
    .filter((file) => name.test(file))
    .map((file) => join(folder, file));

const MANUAL = ['README.md', ...filesIn('docs', /\.md$/)];
const BESIDE_CODE = ['bench', 'chaos', 'eval', 'infra/deploy', 'test/live'].map((folder) => `${folder}/README.md`);
const ALL = [...MANUAL, ...BESIDE_CODE, 'CONTRIBUTING.md', 'CHANGELOG.md'];

/** Flags of other programs, which the manual names without their command. */
const FOREIGN_FLAGS = ['--enable-auto-tool-choice', '--tool-call-parser'];

const FENCE = /^ *```(\w*)\n(.*?)^ *```/gms;
const proseOf = (text: string) => text.replace(FENCE, '');
const found = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map((match) => match[1]!);
const spansOf = (text: string) => found(proseOf(text), /`([^`]+)`/g);

/** Code spans, and the lines of those blocks that can hold commands. */
function codeOf(text: string): string[] {
  const blocks = [...text.matchAll(FENCE)].filter(([, language]) => ['', 'sh', 'yaml'].includes(language!));
  return [...spansOf(text), ...blocks.flatMap(([, , code]) => code!.replace(/ # .*|\\\n/g, '').split('\n'))];
}

/** As GitHub makes them of the headings. */
const anchorsOf = (text: string) =>
  found(proseOf(text), /^#+ (.*)/gm).map((title) =>
    title
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

function resolves(link: string, page: string): boolean {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(read(target)).includes(anchor));
}

const brokenLinks = (text: string, page: string) =>
  found(proseOf(text), /\]\((?!https?:)([^)]+)\)/g).filter((link) => !resolves(link, page));

let commands: Map<string, string[]>;
beforeAll(async () => {
  // The CLI declares its commands as it loads, and then parses the command line.
  const parsing = jest.spyOn(Command.prototype, 'parseAsync').mockResolvedValue(new Command());
  await import('../../client/cli/main');
  const flagsOf = ({ options }: Command) => options.flatMap(({ long, short }) => (short ? [long!, short] : [long!]));
  commands = new Map((parsing.mock.contexts[0] as Command).commands.map((it) => [it.name(), flagsOf(it)]));
});

/** The words of a command line, up to the shell's next operator. */
function wordsOf(line: string): string[] {
  const words = parse(line.replace(/[[\]]/g, ''));
  const end = words.findIndex((word) => typeof word !== 'string' && !('pattern' in word));
  return words.slice(0, end < 0 ? undefined : end).filter((word) => typeof word === 'string');
}

function unknownCommands(text: string): string[] {
  const { scripts } = JSON.parse(read('package.json'));
  // A span such as `run --quick` is a command of Septet's too.
  const whole = (code: string) => (commands.has(/^(\w+) --/.exec(code)?.[1] ?? '') ? `septet ${code}` : code);
  // A project's own commands, as in septet.yaml, are not Septet's scripts.
  const code = codeOf(text).filter((line) => !/\b(setup|build|test): /.test(line));
  return code.map(whole).flatMap((line) => [
    ...found(line, /(?<![\w/.-]|--\w+ )(?=(septet [a-z].*))septet/g).filter((call) => {
      const [, name, ...args] = wordsOf(call);
      const flags = commands.get(name!);
      return !flags || args.some((arg) => /^--?[a-z]/.test(arg) && ![...flags, '--help'].includes(arg));
    }),
    ...found(line, /npm run (?:-\S+ )*([\w:-]+)/g).filter((script) => !(script in scripts)),
  ]);
}

test.each(ALL)('every link, command and script in %s exists', (page) => {
  expect(brokenLinks(read(page), page)).toEqual([]);
  expect(unknownCommands(read(page))).toEqual([]);
});

test('the checks notice what is wrong', () => {
  const text = [
    '[a](nowhere.md) [b](using.md#nowhere) [c](#nowhere) [d](using.md#exit-codes)',
    '`septet fly` `pr --quick` `npm run -s fly` `septet people add NAME [--admin]`',
    '```sh\nseptet run "no --flag" --quick; septet list --quick # or --any\n```',
  ].join('\n');
  expect(brokenLinks(text, 'docs/team.md')).toEqual(['nowhere.md', 'using.md#nowhere', '#nowhere']);
  expect(unknownCommands(text)).toEqual(['septet fly', 'septet pr --quick', 'fly', 'septet list --quick']);
});

test('a flag that is named alone belongs to some command', () => {
  const known = [...[...commands.values()].flat(), ...FOREIGN_FLAGS];
  const named = [...MANUAL, 'CHANGELOG.md'].flatMap((page) => found(spansOf(read(page)).join('\n'), /^(--[\w-]+)/gm));
  expect(named.filter((flag) => !known.includes(flag))).toEqual([]);
});

test('every command and flag is documented', () => {
  const shown = [...MANUAL, 'eval/README.md'].flatMap((page) => codeOf(read(page))).join('\n');
  const wanted = [...commands].flatMap(([name, flags]) => [`septet ${name}`, ...flags]);
  expect(wanted.filter((words) => !new RegExp(`(?<![\\w-])${words}(?![\\w-])`).test(shown))).toEqual([]);
});

test('the pages that source and messages name exist', () => {
  const named = ['activities', 'client', 'domain', 'infra', 'lib', 'scripts', 'workers', 'workflows']
    .flatMap((folder) => filesIn(folder, /\.(tsx?|mjs|yaml)$/))
    .flatMap((file) => found(read(file), /\b(docs\/[\w-]+\.md(?:#[\w-]+)?)/g));
  expect(named).toContain('docs/configuration.md');
  expect(named.filter((link) => !resolves(link, 'README.md'))).toEqual([]);
});
