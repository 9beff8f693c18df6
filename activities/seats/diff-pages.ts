import { z } from 'zod';
import { block } from '../../domain/markdown';
import { defineTool, ToolError, type Tool } from '../tools/types';
import type { Site } from '../workspace/types';
import { joinSections, section } from './brief';
import type { Section } from './duty';

const PAGE_LENGTH = 48_000;
const GENERATED = /^diff --git .*([.-]lock(\.\w+)?|go\.sum|\.min\.\w+|\.snap)"?$/m;

/** All that the run has changed, removed lines included, in pages. Nothing is cut: the brief says what follows. */
export function pagedDiff(site: Site, commit: string): { firstPage(): Promise<Section>; tool: Tool } {
  let cached: Promise<string[]> | undefined;
  const pages = (): Promise<string[]> => (cached ??= site.repository.diff(site.base, commit).then(paginate));
  const show = (all: string[], page: number): string =>
    joinSections([
      all.length > 1 && `Page ${page} of ${all.length}.`,
      block(all[page - 1] ?? '', 'diff'),
      page < all.length && `The diff goes on: call read_diff with page ${page + 1}. Lockfiles come last.`,
    ]);
  return {
    async firstPage() {
      const all = await pages();
      return section(
        'The diff, from the base commit to this one',
        all.length > 0 ? show(all, 1) : 'Nothing has changed.',
      );
    },
    tool: defineTool({
      name: 'read_diff',
      description: 'Reads a page of the diff, when it is too long for your brief.',
      parameters: z.object({ page: z.int().positive() }),
      readOnly: true,
      async run({ page }) {
        const all = await pages();
        if (page > all.length) throw new ToolError(`The diff has ${all.length} page(s).`);
        return { text: show(all, page) };
      },
    }),
  };
}

export function paginate(diff: string): string[] {
  const files = diff.split(/^(?=diff --git )/m);
  const isGenerated = (file: string): boolean => GENERATED.test(file.slice(0, file.indexOf('\n')));
  const text = [...files.filter((file) => !isGenerated(file)), ...files.filter(isGenerated)].join('');
  const pages: string[] = [];
  for (let start = 0; start < text.length;) {
    const most = text.slice(start, start + PAGE_LENGTH);
    const page = most.slice(0, most.lastIndexOf('\n') + 1) || most.replace(/(?<=.)\p{Cs}$/u, '');
    pages.push(page);
    start += page.length;
  }
  return pages;
}
