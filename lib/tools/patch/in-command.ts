// GPT models also send a patch as a command. No such program exists in the sandbox, where it would lack the file tools'
// protections. So patches at the start of a command are taken out of it, and the shell gets what is left.
import { posix } from 'node:path';

/** One word of a command in which the shell would expand nothing. */
const WORD = String.raw`(?:'[^']*'|"(?:[^"\\$\x60]|\\[^])*"|\\[^]|[\w./@%+=:,\P{ASCII}-])+`;
const PROGRAM = 'apply_?patch';
const THEN = String.raw`[ \t]*(?:&&|;|\n|$)\s*`;
const HERE = String.raw`<<(?<tabs>-?) *(?<quote>['"]?)(?<end>\w+)\k<quote>`;
const BODY = String.raw`(?: *&&(?<next>.*))? *\n(?<body>[^]*?)\n\t*\k<end> *(?:\n|$)\s*`;

const at = (source: string): RegExp => new RegExp(`^${source}`, 'u');
const IN_SHELL = at(`(?:/\\S*/)?(?:ba)?sh +-l?c +(?<word>${WORD})\\s*$`);
const OPTIONS = at(String.raw`set(?: +-[a-z]+| +pipefail)+${THEN}`);
const CHANGE_FOLDER = at(`cd +(?<word>${WORD})${THEN}`);
const PATCHES = [
  at(`${PROGRAM} *${HERE}${BODY}`),
  at(`cat *${HERE} *\\| *${PROGRAM}${BODY}`),
  at(`${PROGRAM} +"\\$\\(cat *${HERE}${BODY}\\)"${THEN}`),
  at(`${PROGRAM} +(?<word>${WORD})${THEN}`),
];

export interface PatchCommand {
  patch: string;
  /** Where its paths start, from the command's own folder. */
  folder: string;
  /** What is to run there after it, if anything. */
  rest: string;
}

export function patchInCommand(command: string): PatchCommand | undefined {
  if (!new RegExp(PROGRAM).test(command)) return undefined;
  let rest = command.trim();
  const take = (pattern: RegExp): Record<string, string | undefined> | undefined => {
    const match = pattern.exec(rest);
    if (match) rest = rest.slice(match[0].length);
    return match ? { all: match[0], ...match.groups } : undefined;
  };
  const script = take(IN_SHELL)?.word;
  if (script) return patchInCommand(unquoted(script));

  const options = take(OPTIONS)?.all?.replace(/&&\s*$/, '') ?? '';
  const folder = posix.normalize(unquoted(take(CHANGE_FOLDER)?.word ?? '.'));
  const patches: string[] = [];
  for (let form; (form = PATCHES.find((pattern) => pattern.test(rest)));) {
    const { word, body = '', tabs, next } = take(form)!;
    // As in Codex, a here-document is taken as it is written, quoted or not.
    patches.push(word ? unquoted(word) : tabs ? body.replace(/^\t+/gm, '') : body);
    if (next) rest = `${next}\n${rest}`;
  }
  if (patches.length === 0) return undefined;
  return { patch: patches.join('\n'), folder, rest: rest && `${options}\n${rest}` };
}

function unquoted(word: string): string {
  return word.replace(
    /'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])/g,
    (_all, single?: string, double?: string, escaped?: string) =>
      single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped!,
  );
}
