import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync, statSync } from 'node:fs';
import { relative } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import { clip } from '../../domain/text/text';
import { seeingOnly } from '../sandbox/confinement/find';
import type { SandboxSpec } from '../sandbox/types';
import { MAX_FILE_BYTES, resolveFile } from './files';
import { asText } from './lines';
import { defineTool, type Tool } from './types';

const MAX_MATCH_LINES = 200;
const MAX_FILES = 500;
const MAX_LINE_CHARACTERS = 400;
/** How much of a long line is shown before its match. */
const LEAD_BYTES = 150;
const TIMEOUT_MS = 60_000;

interface Place {
  dir: string;
  mode: SandboxSpec['mode'];
}

const Scope = {
  path: z.string().optional().describe('A folder or file; default the whole workspace'),
  glob: z.string().optional().describe('Such as *.ts'),
};

export function searchTool(place: Place): Tool {
  return defineTool({
    name: 'search',
    description: 'Search file contents with ripgrep. Skips what git ignores, unless path names it.',
    parameters: z.strictObject({
      pattern: z.string().min(1).describe('A regular expression; start it with (?i) to ignore case'),
      ...Scope,
      context: z.int().min(0).max(20).optional().describe('Lines to show around each match'),
    }),
    readOnly: true,
    async run({ pattern, path, glob, context = 0 }, { signal }) {
      const args = [
        ...['--line-number', '--column', '--with-filename', '--null', `--context=${context}`],
        ...[`--max-columns=${MAX_FILE_BYTES}`, '--max-columns-preview', '--crlf', '--engine=auto'],
        ...(pattern.includes('\n') || pattern.includes('\\n') ? ['--multiline'] : []),
        `--regexp=${pattern}`,
      ];
      return { text: (await ripgrep(place, { path, glob, args, limit: MAX_MATCH_LINES, signal })) || 'No matches.' };
    },
  });
}

export function listFilesTool(place: Place): Tool {
  return defineTool({
    name: 'list_files',
    description: 'List files at every depth. Skips what git ignores, unless path names it.',
    parameters: z.strictObject(Scope),
    readOnly: true,
    async run({ path, glob }, { signal }) {
      return {
        text: (await ripgrep(place, { path, glob, args: ['--files'], limit: MAX_FILES, signal })) || 'No files.',
      };
    },
  });
}

interface Query {
  path?: string;
  glob?: string;
  args: string[];
  limit: number;
  signal: AbortSignal;
}

async function ripgrep({ dir, mode }: Place, { path = '.', glob, args, limit, signal }: Query): Promise<string> {
  const target = resolveFile(dir, path);
  if (!existsSync(target)) throw new ToolError(`There is no ${path}. list_files without a path shows what exists.`);
  const stats = statSync(target);
  if (!stats.isDirectory() && !stats.isFile()) throw new ToolError(`${path} is neither a folder nor a regular file.`);
  const root = realpathSync.native(dir);
  const all = [
    ...['--no-config', '--hidden', '--no-ignore-global', '--no-messages', '--sort=path'],
    ...globsFor(glob, root, relative(root, target)).map((each) => `--glob=${each}`),
    ...['--iglob=!.git', ...args, '--', `./${relative(root, target)}`],
  ];
  if (all.some((arg) => arg.includes('\0'))) throw new ToolError('Write a NUL character as \\x00.');

  const binary = require.resolve(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`);
  // A job could swap a folder for a link between the check above and ripgrep's visit.
  const [program, ...before] = await seeingOnly(dir, mode, binary);
  const child = spawn(program, [...before, ...all], {
    env: {},
    cwd: dir,
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: TIMEOUT_MS,
    signal,
  });
  const firstLines = async (): Promise<string[]> => {
    const lines: string[] = [];
    for await (const line of createInterface({ input: child.stdout.setEncoding('latin1'), crlfDelay: Infinity })) {
      if (lines.push(shown(line.replace(/^\.\//, ''))) > limit) break;
    }
    child.stdout.destroy();
    return lines;
  };
  const [lines, complaint, [code]] = await Promise.all([firstLines(), text(child.stderr), once(child, 'close')]);

  if (lines.length > limit) return `${lines.slice(0, limit).join('\n')}\n[there is more; narrow it with path or glob]`;
  if (code === null) throw new ToolError('The search took over a minute. Narrow it with path or glob.');
  if (lines.length === 0 && complaint) throw new ToolError(clip(complaint.trim(), 1_000, { counted: true }));
  return lines.join('\n');
}

/** ripgrep reads a glob with a slash from the root, and models also write it from `folder`, or from the disk's root. */
function globsFor(written = '*', root: string, folder: string): string[] {
  const glob = written.startsWith(`${root}/`) ? written.slice(root.length) : written.replace(/^\.\//, '/');
  // A glob that matches everything would also let in what git ignores.
  if (/^(\*\*\/)?\*+$/.test(glob)) return [];
  return folder && /^[^!].*\//.test(glob) ? [glob, `${folder.replace(/[[\]{}*?\\]/g, '\\$&')}/${glob}`] : [glob];
}

/** A line of ripgrep's, with one character for each byte. Of a long one, the part around its first match. */
function shown(line: string): string {
  const [lead = '', path = '', number, column] = /^([^\0]*)\0(?:(\d+):(\d+):)?/.exec(line) ?? [];
  const place = asText(lead && (number ? `${path}:${number}:` : `${path}-`));
  const found = line.slice(lead.length);
  let start = found.length > MAX_LINE_CHARACTERS && Number(column) > 2 * LEAD_BYTES ? Number(column) - LEAD_BYTES : 0;
  while (start > 0 && /[\x80-\xbf]/.test(found[start] ?? '')) start++;
  const before = start > 0 ? clip(asText(found.slice(0, start)), 0, { counted: true }) : '';
  return place + before + clip(asText(found.slice(start)), MAX_LINE_CHARACTERS, { counted: true });
}
