import type { Nodes, Table } from 'mdast';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import { type ComponentChild, h, type JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { printable } from '../../wording';

const TAGS: Partial<Record<Nodes['type'], string>> = {
  blockquote: 'blockquote',
  break: 'br',
  delete: 'del',
  emphasis: 'em',
  paragraph: 'p',
  strong: 'strong',
  thematicBreak: 'hr',
};

/** Models and repositories write this text. It becomes nodes, never HTML, and it can load nothing. */
export function Markdown({ text }: { text: string }): JSX.Element {
  return useMemo(() => {
    const source = printable(text);
    const tree = fromMarkdown(source, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
    return <div class="prose">{draw(tree, source, 0)}</div>;
  }, [text]);
}

/** Deeper nesting than anybody means is shown as it was written, so that it cannot overflow the stack. */
const MAX_DEPTH = 40;

function draw(node: Nodes, source: string, depth: number): ComponentChild {
  const written = (): string => source.slice(node.position?.start.offset, node.position?.end.offset);
  if (depth > MAX_DEPTH) return written();
  const inside = (parent: Nodes): ComponentChild[] =>
    'children' in parent ? parent.children.map((child) => draw(child, source, depth + 1)) : [];

  switch (node.type) {
    case 'root':
      return inside(node);
    case 'text':
      return node.value;
    case 'heading':
      return h(`h${Math.min(node.depth + 1, 6)}`, null, inside(node));
    case 'inlineCode':
      return <code>{node.value}</code>;
    case 'code':
      return <pre>{node.lang === 'diff' ? node.value.split(/^/m).map(drawDiffLine) : node.value}</pre>;
    case 'list':
      return node.ordered ? <ol start={node.start ?? 1}>{inside(node)}</ol> : <ul>{inside(node)}</ul>;
    case 'listItem':
      return <li data-checked={node.checked ?? undefined}>{inside(node)}</li>;
    case 'table':
      return drawTable(node, inside);
    case 'link':
      if (!/^https?:\/\//i.test(node.url)) return written();
      return (
        <a href={node.url} title={node.url} target="_blank" rel="noreferrer">
          {inside(node)}
        </a>
      );
    default: {
      // HTML, images and definitions show as written: the person must see all that the seats will.
      const tag = TAGS[node.type];
      return tag ? h(tag, null, inside(node)) : <span class="verbatim">{written()}</span>;
    }
  }
}

function drawDiffLine(line: string): JSX.Element {
  return <span class={{ '+': 'good', '-': 'bad' }[line.charAt(0)]}>{line}</span>;
}

function drawTable(table: Table, inside: (parent: Nodes) => ComponentChild[]): JSX.Element {
  const rows = table.children.map((row, index) => (
    <tr>
      {row.children.map((cell, column) =>
        h(index ? 'td' : 'th', { class: table.align?.[column] === 'right' ? 'number' : undefined }, inside(cell)),
      )}
    </tr>
  ));
  return (
    <div class="scroll-x" tabIndex={0}>
      <table>
        <thead>{rows[0]}</thead>
        <tbody>{rows.slice(1)}</tbody>
      </table>
    </div>
  );
}
