// The patch format of OpenAI's Codex, which GPT models are trained on.
import { ToolError } from '../../../domain/errors';
import { clip } from '../../../domain/text/text';

export interface FilePatch {
  action: 'Add' | 'Update' | 'Delete';
  path: string;
  /** Where an updated file moves. */
  to?: string;
  /** Of an added file. */
  content: string;
  hunks: Hunk[];
}

export interface Hunk {
  /** Lines above the change, outermost first, from its `@@` lines. */
  anchors: string[];
  /** The index of its first line, if it has the header of a unified diff. */
  at?: number;
  atEnd?: boolean;
  lines: { mark: ' ' | '-' | '+'; text: string }[];
}

const HEADER = /^\*\*\* (Add|Update|Delete) File: *(.+)$/;
const FORMAT =
  'A patch runs from "*** Begin Patch" to "*** End Patch". Each file starts with "*** Add File: PATH", ' +
  '"*** Update File: PATH" or "*** Delete File: PATH". For a unified diff, run git apply.';

export function parsePatch(patch: string): FilePatch[] {
  const lines = unwrapped(patch.trim()).split(/\r?\n/);
  // Without its end, it may have been cut short.
  if (lines.at(-1)?.trim() !== '*** End Patch') throw new ToolError(`Nothing was changed. ${FORMAT}`);
  const sections: { header: RegExpExecArray; body: string[] }[] = [];
  let open: string[] | undefined;
  for (const [at, line] of lines.entries()) {
    // Inside an update, a line that starts with a space is a line of the file, whatever it says.
    const isKept = open && sections.at(-1)!.header[1] === 'Update' && line.startsWith(' ') && at < lines.length - 1;
    const marker = isKept ? '' : line.trim();
    const header = HEADER.exec(marker);
    if (header) sections.push({ header, body: (open = []) });
    else if (/^\*\*\* (Begin|End) Patch$/.test(marker)) open = undefined;
    else if (open) open.push(line);
    else if (marker) throw unexpected(line, FORMAT);
  }
  if (sections.length === 0) throw new ToolError(`The patch is empty. ${FORMAT}`);
  return sections.map(({ header: [, action, path], body }) => {
    while (body.at(-1) === '') body.pop();
    return parseFile({ action: action as FilePatch['action'], path: path!, content: '', hunks: [] }, body);
  });
}

/** Without a here-document's or a code fence's first and last line. */
function unwrapped(patch: string): string {
  return /^(?:(?:apply_patch *)?<<.*|```\w*)\r?\n([^]*)\n(?:\w+|```)$/.exec(patch)?.[1]?.trim() ?? patch;
}

function parseFile(file: FilePatch, body: string[]): FilePatch {
  if (file.action === 'Update') {
    const to = /^\*\*\* Move to: *(.+)$/.exec(body[0]?.trim() ?? '')?.[1];
    const hunks = parseHunks(body.slice(to ? 1 : 0));
    if (!to && !hunks.some(({ lines }) => lines.some(({ mark }) => mark !== ' '))) {
      throw new ToolError(`Nothing was changed: the patch has no line with + or - for ${file.path}.`);
    }
    return { ...file, to, hunks };
  }
  const mark = file.action === 'Add' ? '+' : '-';
  const lines = body.filter((line) => !/^(@@|\*\*\* End of File\s*$)/.test(line));
  const stray = lines.find((line) => line !== '' && !line.startsWith(mark));
  if (stray !== undefined) throw unexpected(stray, `Each line of ${file.path} must start with ${mark}.`);
  return { ...file, content: lines.map((line) => `${line.slice(1)}\n`).join('') };
}

function parseHunks(body: string[]): Hunk[] {
  const hunks: Hunk[] = [];
  let blanks = 0;
  for (const line of body) {
    // An empty line is a kept one that has lost its space, unless it only sets two hunks apart.
    if (line === '') blanks++;
    if (line === '' || line.startsWith('\\ No newline')) continue;
    let hunk = hunks.at(-1);
    if (!hunk || hunk.atEnd || (line.startsWith('@@') && hunk.lines.length > 0)) {
      hunks.push((hunk = { anchors: [], lines: [] }));
    }
    const mark = line[0];
    if (mark === ' ' || mark === '-' || mark === '+') {
      for (; blanks > 0 && hunk.lines.length > 0; blanks--) hunk.lines.push({ mark: ' ', text: '' });
      hunk.lines.push({ mark, text: line.slice(1) });
    } else if (line.trim() === '*** End of File') hunk.atEnd = true;
    else if (line.startsWith('@@')) readHeader(line, hunk);
    else throw unexpected(line, 'In an update, each line starts with a space, - or +, and each hunk with @@.');
    blanks = 0;
  }
  return hunks.filter(({ lines }) => lines.length > 0);
}

function readHeader(line: string, hunk: Hunk): void {
  const [, first, count] = /^@@ -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@/.exec(line) ?? [];
  const anchor = line
    .slice(2)
    .replace(/@@\s*$/, '')
    .trim();
  if (first) hunk.at = Number(first) - (count === '0' ? 0 : 1);
  else if (anchor) hunk.anchors.push(anchor);
}

function unexpected(line: string, advice: string): ToolError {
  return new ToolError(`Nothing was changed: the patch cannot hold the line "${clip(line, 200)}". ${advice}`);
}
