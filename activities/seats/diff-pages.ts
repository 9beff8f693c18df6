import { z } from 'zod';
import { block } from '../../domain/markdown';
import type { RunContext } from '../run/context';
import { defineTool, ToolError, type Tool } from '../tools/types';
import { joinSections, section } from './brief';
import type { Section } from './duty';

const PAGE_LENGTH = 48_000;
const MAX_LISTED_FILES = 100;
const GENERATED = /^diff --git .*([.-]lock(\.\w+)?|go\.sum|\.min\.\w+|\.snap)"?$/m;

/** All that the run has changed, removed lines included, in pages. Nothing is cut: the brief says what follows. */
export function pagedDiff(context: RunContext, commit: string): { firstPage(): Promise<Section>; tool: Tool } {
  const { site } = context;
  let cached: Promise<string[]> | undefined;
  const pages = (): Promise<string[]> => (cached ??= site.repository.diff(site.base, commit).then(paginate));
  const show = (all: string[], page: number): string =>
    joinSections([
      all.length > 1 ? `Page ${page} of ${all.length}.` : 'This is all of it.',
      block(all[page - 1] ?? '', 'diff'),
      page < all.length && `The diff goes on: call read_diff with page ${page + 1}. Lockfiles come last.`,
    ]);
  return {
    async firstPage() {
      const all = await pages();
      return section(
        'The diff, from the base commit to this one',
        await sinceLastReview(context, commit),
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

/** In a later round or stage, most of the diff has been read before. Every green commit was reviewed. */
async function sinceLastReview({ site, record }: RunContext, commit: string): Promise<Section> {
  const last = record.gates.findLast((gate) => gate.green && gate.commit !== commit)?.commit;
  if (!last || last === site.base) return undefined;
  const changes = (await site.repository.changedFiles(last, commit)).map(({ path, change }) => `${change} ${path}`);
  const rest = changes.length > MAX_LISTED_FILES ? [`and ${changes.length - MAX_LISTED_FILES} more`] : [];
  const listed = block([...changes.slice(0, MAX_LISTED_FILES), ...rest].join('\n'));
  return `New since the last review, of ${last.slice(0, 12)}:\n${listed}`;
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
