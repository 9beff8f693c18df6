import type { RootContent } from 'hast';
import { common, createLowlight } from 'lowlight';
import type { ComponentChild } from 'preact';
import { UNPRINTABLE } from '../../../wording';
import type { Row } from './files';

const lowlight = createLowlight(common);
lowlight.registerAlias({ xml: ['vue', 'svelte'], ini: ['cfg'], ruby: ['gemfile', 'rakefile'] });

/** Minified code gains nothing from colours, and can take seconds. */
const LONGEST_LINE = 1000;

/** Each row's text in colours. Both versions are read on their own, hunk by hunk, since a string may span lines. */
export function coloured(path: string, rows: Row[]): Map<Row, ComponentChild> {
  const language = path.toLowerCase().split(/[./]/).at(-1) ?? '';
  const drawn = new Map<Row, ComponentChild>(rows.map((row) => [row, shown(row)]));
  if (!lowlight.registered(language)) return drawn;
  const hunks: Row[][] = [[]];
  for (const row of rows) {
    if (row.kind === 'remark' && row.text.startsWith('@@')) hunks.push([]);
    else if (row.text.length <= LONGEST_LINE) hunks.at(-1)!.push(row);
  }
  for (const hunk of hunks) {
    for (const version of [hunk.filter(({ old }) => old), hunk.filter(({ line }) => line)]) {
      const lines = linesOf(lowlight.highlight(language, version.map(shown).join('\n')).children);
      version.forEach((row, index) => drawn.set(row, lines[index]));
    }
  }
  return drawn;
}

function shown({ text }: Row): string {
  return text.replace(UNPRINTABLE, '\ufffd');
}

function linesOf(nodes: RootContent[], lines: ComponentChild[][] = [[]], look?: string): ComponentChild[][] {
  for (const node of nodes) {
    if (node.type === 'element') linesOf(node.children, lines, (node.properties.className as string[])[0]);
    if (node.type !== 'text') continue;
    node.value.split('\n').forEach((text, index) => {
      if (index > 0) lines.push([]);
      if (text) lines.at(-1)!.push(look ? <span class={look}>{text}</span> : text);
    });
  }
  return lines;
}
