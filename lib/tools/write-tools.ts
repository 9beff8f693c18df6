import { posix } from 'node:path';
import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import type { Changes } from './changes';
import { applyEdit, inStyleOf, type Edit } from './edit';
import type { FileWriter } from './file-writer';
import { explainingPaths, requireText } from './files';
import { applyHunks } from './patch/hunks';
import { parsePatch, type FilePatch } from './patch/parse';
import { defineTool, type Tool } from './types';

const FAILURES_BEFORE_ADVICE = 3;
const MAX_EDITS = 500;

const Path = z.string().min(1);
const HowMany = {
  replace_all: z.boolean().optional().describe('Replace every occurrence'),
  expected_replacements: z.int().positive().optional().describe('Replace exactly this many, or none'),
};

export function writeFileTool(writer: FileWriter): Tool {
  return defineTool({
    name: 'write_file',
    description:
      'Create a file in the workspace with its folders, or replace a whole file. To change a part, use edit_file.',
    parameters: z.strictObject({ path: Path, content: z.string() }),
    run: async ({ path, content }, { id }) => ({
      text: await writer.write(id, (changes) => writeWhole(changes, path, content)),
    }),
  });
}

export function editFileTool(writer: FileWriter): Tool {
  const failures = new Map<string, number>();
  return defineTool({
    name: 'edit_file',
    description:
      'Replace old_text, which must occur exactly once in the file, with new_text. ' +
      'Or give several edits, which are made in order: all of them, or none.',
    parameters: z.strictObject({
      path: Path,
      old_text: z.string().optional(),
      new_text: z.string().optional(),
      ...HowMany,
      edits: z
        .array(
          z.strictObject({
            path: z.string().optional().describe('If it is in another file'),
            old_text: z.string(),
            new_text: z.string(),
            replace_all: z.boolean().optional(),
            expected_replacements: z.int().min(0).optional(),
          }),
        )
        .max(MAX_EDITS)
        .optional(),
    }),
    async run({ path, old_text, new_text, edits, ...howMany }, { id }) {
      const single = old_text !== undefined && new_text !== undefined && [{ path, old_text, new_text }];
      const list = edits ? old_text === undefined && new_text === undefined && edits : single;
      if (!list) throw new ToolError('Give either old_text and new_text, or edits.');
      try {
        const text = await writer.write(id, (changes) =>
          allOrNone(
            list,
            (edit) => makeEdit(changes, edit.path || path, { ...howMany, ...edit }),
            (_edit, at) =>
              list.length > 1 ? `Nothing was changed, since edit ${at + 1} of ${list.length} failed: ` : '',
          ),
        );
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

/** Applies a patch whose paths start at `folder`, once for each call's id. */
export type ApplyPatch = (callId: string, patch: string, folder?: string) => Promise<string>;

export function patcher(writer: FileWriter): ApplyPatch {
  return async (callId, patch, folder = '.') => {
    const within = (path: string): string => (posix.isAbsolute(path) ? path : posix.join(folder, path));
    const files = parsePatch(patch).map((file) => ({
      ...file,
      path: within(file.path),
      to: file.to && within(file.to),
    }));
    return explainingPaths(
      writer.write(callId, (changes) =>
        allOrNone(
          files,
          (file) => patchFile(changes, file),
          ({ path }) => `Nothing was changed, since the patch failed at ${path}: `,
        ),
      ),
    );
  };
}

export function applyPatchTool(applyPatch: ApplyPatch): Tool {
  return defineTool({
    name: 'apply_patch',
    description: [
      'Add, change, move and delete files with one patch: all of it, or none.',
      ...['*** Begin Patch', '*** Add File: new.py', '+each line', '*** Delete File: old.py'],
      ...['*** Update File: app.py', '*** Move to: main.py', '@@ def above_the_change():'],
      ...[' kept line', '-removed line', '+added line', '*** End Patch'],
    ].join('\n'),
    parameters: z.strictObject({ patch: z.string().min(1) }),
    run: async ({ patch }, { id }) => ({ text: await applyPatch(id, patch) }),
  });
}

function writeWhole(changes: Changes, path: string, content: string): string {
  const old = changes.latest(path);
  changes.write(path, old ? inStyleOf(old, content) : Buffer.from(content));
  return `${old ? 'Replaced' : 'Created'} ${path}.`;
}

function makeEdit(changes: Changes, path: string, edit: Edit): string {
  const old = changes.read(path);
  if (edit.old_text === '') {
    if (old?.length) throw new ToolError(`old_text is empty, and ${path} is not. Give the text to replace.`);
    return writeWhole(changes, path, edit.new_text);
  }
  const { bytes, lines, count, fitted } = applyEdit(requireText(old, path), edit);
  changes.write(path, bytes);
  const places = count > 1 ? `in ${count} places, from line ${lines[0]}` : `at line ${lines[0]}`;
  return `Edited ${path} ${places}.${fitted ? " The new text was given the file's indentation." : ''}`;
}

function patchFile(changes: Changes, { action, path, to, content, hunks }: FilePatch): string {
  if (action === 'Add') return writeWhole(changes, path, content);
  if (action === 'Delete') {
    changes.remove(path);
    return `Deleted ${path}.`;
  }
  if (hunks.length > 0) changes.write(path, applyHunks(requireText(changes.read(path), path), hunks));
  if (to) changes.move(path, to);
  return to ? `Moved ${path} to ${to}${hunks.length > 0 ? ', and edited it' : ''}.` : `Edited ${path}.`;
}

function allOrNone<T>(parts: T[], make: (part: T) => string, failedAt: (part: T, at: number) => string): string {
  const reports = parts.map((part, at) => {
    try {
      return make(part);
    } catch (error) {
      throw error instanceof ToolError ? new ToolError(failedAt(part, at) + error.message) : error;
    }
  });
  return reports.join('\n');
}
