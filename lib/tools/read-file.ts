import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import { imageHeader } from '../../domain/models/images';
import { clip } from '../../domain/text/text';
import type { Workspace } from '../workspace/types';
import { readBytes, requireText, resolveFile } from './files';
import { imageResult, isTemporaryImage, readTemporaryImage } from './read-image';
import { defineTool, type Tool } from './types';

const MAX_LINES = 2_000;
const MAX_CHARACTERS = 50_000;
const MAX_LINE_CHARACTERS = 2_000;

/** `commandsIn` is for a seat that runs commands, and so can take screenshots. */
export function readFileTool(dir: string, commandsIn?: Workspace): Tool {
  return defineTool({
    name: 'read_file',
    description:
      `Read a text file, with line numbers that are not part of it. Up to ${MAX_LINES} lines at a time. ` +
      `Also shows a PNG, JPEG, GIF or WebP image${commandsIn ? '; save screenshots in /tmp, outside the repository' : ''}.`,
    parameters: z.strictObject({
      path: z.string().min(1),
      start_line: z.int().positive().optional(),
      end_line: z.int().positive().optional(),
    }),
    readOnly: true,
    async run({ path, start_line: first = 1, end_line: last = Infinity }, call) {
      if (commandsIn && isTemporaryImage(path, dir)) return readTemporaryImage(commandsIn, path, call);
      const found = readBytes(resolveFile(dir, path), path)?.bytes;
      if (found && imageHeader(found) && found.includes(0)) return imageResult(path, found);
      const bytes = requireText(found, path);
      const lines = new TextDecoder().decode(bytes).split(/\r?\n/);
      if (lines.at(-1) === '') lines.pop();
      if (lines.length === 0) return { text: '[the file is empty]' };
      if (first > lines.length)
        throw new ToolError(`${path} has only ${lines.length} lines. Use a smaller start_line.`);
      if (last < first) throw new ToolError('end_line is before start_line. Swap them.');

      const end = Math.min(last, lines.length);
      let text = '';
      let number = first;
      for (; number <= end && number < first + MAX_LINES && text.length < MAX_CHARACTERS; number++) {
        text += `${number}\t${clip(lines[number - 1]!, MAX_LINE_CHARACTERS, { counted: true })}\n`;
      }
      return { text: number > end ? text : `${text}[${lines.length} lines in all; go on with start_line ${number}]` };
    },
  });
}
