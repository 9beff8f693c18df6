import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import { applyEdit, inStyleOf } from './edit';
import type { FileWriter } from './file-writer';
import { requireText } from './files';
import { defineTool, type Tool } from './types';

const FAILURES_BEFORE_ADVICE = 3;

export function writeFileTool(writer: FileWriter): Tool {
  return defineTool({
    name: 'write_file',
    description: 'Create a file with its folders, or replace a whole file. To change a part, use edit_file.',
    parameters: z.strictObject({ path: z.string().min(1), content: z.string() }),
    run: async ({ path, content }, { id }) => ({
      text: await writer.write(id, path, (old) => ({
        bytes: old ? inStyleOf(old, content) : Buffer.from(content),
        text: `${old ? 'Replaced' : 'Created'} ${path}.`,
      })),
    }),
  });
}

export function editFileTool(writer: FileWriter): Tool {
  const failures = new Map<string, number>();
  return defineTool({
    name: 'edit_file',
    description: 'Replace old_text, which must occur exactly once in the file, with new_text.',
    parameters: z.strictObject({ path: z.string().min(1), old_text: z.string().min(1), new_text: z.string() }),
    async run({ path, old_text, new_text }, { id }) {
      try {
        const text = await writer.write(id, path, (old) => {
          const { bytes, line, exact } = applyEdit(requireText(old, path), old_text, new_text);
          const caveat = exact ? '' : " The spaces around old_text's lines differed; the file's indentation was kept.";
          return { bytes, text: `Edited ${path} at line ${line}.${caveat}` };
        });
        failures.delete(path);
        return { text };
      } catch (error) {
        if (!(error instanceof ToolError)) throw error;
        const count = (failures.get(path) ?? 0) + 1;
        failures.set(path, count);
        if (count < FAILURES_BEFORE_ADVICE) throw error;
        throw new ToolError(
          `${error.message}\n${count} edits of ${path} have failed in a row. ` +
            'Stop guessing: read_file it again, or replace it with write_file.',
        );
      }
    },
  });
}
