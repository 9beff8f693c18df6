import { UsageError } from '../errors';
import { MAX_TASK_LENGTH } from '../questions/signals';
import { clip, oneLine } from '../text/text';
import { number } from '../text/wording';

/** Temporal refuses a summary of over 400 bytes, and a character can take three. */
const TITLE_LENGTH = 100;

export function checkedTask(written: string): string {
  const task = typeof written === 'string' ? written.replace(/\r\n?/g, '\n').trim() : '';
  if (!/[^\s\p{Cc}\p{Cf}]/u.test(task)) {
    throw new UsageError('The task is empty. Say what to build, such as "Add a --verbose flag".');
  }
  if (task.length > MAX_TASK_LENGTH) {
    throw new UsageError(
      `The task has ${number(task.length)} characters, and the limit is ${number(MAX_TASK_LENGTH)}. ` +
        'Commit long material to the repository, and name its path in the task.',
    );
  }
  if (task.includes('\0')) throw new UsageError('The task holds NUL characters. Give it as plain UTF-8 text.');
  return task;
}

export function titleOf(task: string): string {
  const first = task.split('\n').find((line) => /[\p{L}\p{N}]/u.test(line)) ?? task;
  return clip(oneLine(first).replace(/^#+ /, ''), TITLE_LENGTH);
}
