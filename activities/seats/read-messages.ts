import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import type { Said } from '../../domain/questions/questions';
import { defineTool, type Tool } from '../../lib/tools/types';
import { messageText } from './brief';

const PAGE_LENGTH = 30_000;

/** For what a brief had no room for. `said` reads the journal, since words may come while the seat works. */
export function readMessagesTool(said: () => Promise<readonly Said[]>): Tool {
  return defineTool({
    name: 'read_messages',
    description: "Read the person's messages whole, if you were told that they were cut.",
    parameters: z.strictObject({
      id: z.string().optional().describe('Such as M3; default all'),
      page: z.int().min(1).optional(),
    }),
    readOnly: true,
    async run({ id, page = 1 }) {
      const wanted = (await said()).filter((message) => !id || message.id === id);
      const text = wanted.map(messageText).join('\n\n');
      const pages = Math.ceil(text.length / PAGE_LENGTH);
      if (page > pages) throw new ToolError(pages ? `There are only ${pages} pages.` : 'There is no such message.');
      return { text: `${text.slice((page - 1) * PAGE_LENGTH, page * PAGE_LENGTH)}\n[page ${page} of ${pages}]` };
    },
  });
}
