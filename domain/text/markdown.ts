import { oneLine, printable } from './text';

// Models and repositories wrote most of a plan's or a report's words. These functions let such text keep its code spans,
// lists, tables and code blocks, and nothing else: it cannot add a heading, a link, an image or HTML, or end its container.

const CODE_SPAN = /(?<!`)`([^`]+)`(?!`)/;
// Only what would be syntax where it stands, since people also read this as plain text.
const SYNTAX = /[\\`*<|~$]|^\[|\[(?=\^)|\](?=[([:])|&(?=#?\w+;)|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu;
const URL_START = /(?<=:)\/(?=\/)|(?<=www)\./gi;
const BLOCK_START = /^(\d*)([#+=:>-]|(?<=\d)[.)](?= |$))/;
const LIST_ITEM = /^(\s*)([-*+]|\d{1,9}[.)])\s+(.*)$/;
const TABLE_ROW = /^\s*\|(.*)\|\s*$/;
const TABLE_RULE = /^[\s:|-]+$/;
const HEADING = /^\s*#{1,6}\s+(\S.*)$/;
// Other escapes and code spans are matched too, so that no bold is found inside them.
const ESCAPED_BOLD = /\\\*\\\*((?=[\p{L}`])(?:[^*\\`]|`[^`]+`)+)\\\*\\\*|\\.|`[^`]+`/gu;
const FENCE = /^\s*(`{3,}|~{3,})[^`]*$/;

export function inline(text: string): string {
  return oneLine(text)
    .split(CODE_SPAN)
    .map((part, index, parts) => (index % 2 === 1 ? code(part) : escaped(part, index < parts.length - 1)))
    .join('')
    .replace(BLOCK_START, '$1\\$2');
}

export function code(text: string): string {
  const content = oneLine(text) || ' ';
  const ticks = fenceFor(content, 1);
  return content.includes('`') ? `${ticks} ${content} ${ticks}` : `${ticks}${content}${ticks}`;
}

export function block(text: string, language = ''): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

/** For a text that was cut, perhaps within a block. */
export function closeFence(text: string): string {
  let open: string | undefined;
  for (const [fence] of text.matchAll(/^`{3,}/gm)) open = !open ? fence : fence === open ? undefined : open;
  return open ? `${text}\n${open}` : text;
}

/** A table is split at its bars before code spans are read, so a cell has none. */
export function cell(text: string): string {
  return escaped(oneLine(text), false);
}

/** A bare URL takes in all up to the next space, backslashes and backticks too, so one that holds either is broken up. */
function escaped(text: string, beforeCode: boolean): string {
  return text.replace(SYNTAX, '\\$&').replace(/\S+/g, (word, at: number, all: string) => {
    const swallows = word.includes('\\') || (beforeCode && at + word.length === all.length);
    return swallows ? word.replace(URL_START, '\\$&') : word;
  });
}

export function table(header: string[], rows: string[][], textColumns: number): string {
  const rule = header.map((_, index) => (index < textColumns ? '---' : '--:'));
  return [header, rule, ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n');
}

/** A detail may go on with a `block`. */
export function item(text: string, details: (string | undefined | false)[] = []): string {
  const nested = details.flatMap((detail) => (detail ? `  - ${detail.replaceAll('\n', '\n    ')}` : []));
  return [`- ${text}`, ...nested].join('\n');
}

export function quote(text: string): string {
  return paragraphs(text)
    .split('\n')
    .map((line) => `> ${line}`.trimEnd())
    .join('\n');
}

export function paragraphs(text: string): string {
  const lines = printable(text).trim().split('\n');
  const safe: string[] = [];
  for (let at = 0; at < lines.length; at++) {
    const line = lines[at] ?? '';
    const fence = FENCE.exec(line)?.[1];
    if (fence) {
      const block: string[] = [];
      while (++at < lines.length && !lines[at]?.trim().startsWith(fence)) block.push(lines[at] ?? '');
      const ticks = fenceFor(block.join('\n'), 3);
      safe.push(ticks, ...block, ticks);
    } else {
      safe.push(prose(line));
    }
  }
  return safe.join('\n');
}

function prose(line: string): string {
  const heading = HEADING.exec(line)?.[1];
  if (heading) return `**${emphasised(heading.replaceAll('**', ''))}**`;
  const row = TABLE_ROW.exec(line)?.[1];
  if (row) return TABLE_RULE.test(row) ? line.trim() : `| ${row.split('|').map(emphasised).join(' | ')} |`;
  const [, indent, marker, rest] = LIST_ITEM.exec(line) ?? [];
  return rest === undefined ? emphasised(line) : `${indent ? '   ' : ''}${marker} ${emphasised(rest)}`;
}

function emphasised(text: string): string {
  return inline(text).replace(ESCAPED_BOLD, (match, bold?: string) => (bold ? `**${bold}**` : match));
}

function fenceFor(text: string, shortest: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(shortest, longest + 1));
}
