import { createReadStream } from 'node:fs';
import { messageOf, UsageError } from '../../../domain/errors';
import { MAX_TASK_LENGTH } from '../../../domain/questions/signals';
import type { StartOptions } from '../../types';
import { number } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { showStarted } from '../started';

type RunOptions = Omit<StartOptions, 'task'> & { file?: string };

export async function run(call: Invocation): Promise<number> {
  const { file, attach, repo, from, withChanges, approvePlan, quick } = call.options as RunOptions;
  const [written] = call.args;
  if (written !== undefined && file !== undefined)
    throw new UsageError('Give the task as text or with --file, not both.');
  const task = file === undefined ? written : await readTask(file);
  if (task === undefined)
    throw new UsageError('There is no task. Give it in quotes, septet run "TASK", or with --file.');

  return withSeptet(call, async (septet) => {
    const started = await septet.start({ task, attach, repo, from, withChanges, approvePlan, quick });
    return showStarted(septet, started, call);
  });
}

/** Stops reading once the text cannot be a task, so that a huge file or an endless pipe is refused at once. */
async function readTask(file: string): Promise<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  let task = '';
  try {
    for await (const bytes of file === '-' ? process.stdin : createReadStream(file)) {
      task += decoder.decode(bytes as Buffer, { stream: true });
      // Twice the limit, because a CRLF counts as one character.
      if (task.length > 2 * MAX_TASK_LENGTH) break;
    }
    if (task.length <= 2 * MAX_TASK_LENGTH) return task + decoder.decode();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new UsageError(`${file} is not UTF-8. Save it as UTF-8.`);
    const cause =
      { ENOENT: 'does not exist', EISDIR: 'is a folder' }[code ?? ''] ?? `cannot be read (${messageOf(error)})`;
    throw new UsageError(`${file} ${cause}. Give --file a text file that holds the task.`);
  }
  throw new UsageError(
    `${file} is longer than a task may be, ${number(MAX_TASK_LENGTH)} characters. ` +
      'Commit long material to the repository, and name its path in the task.',
  );
}
