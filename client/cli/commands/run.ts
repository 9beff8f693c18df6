import { createReadStream } from 'node:fs';
import { messageOf, UsageError } from '../../../domain/errors';
import { MAX_TASK_LENGTH } from '../../../domain/questions/signals';
import type { StartedRun } from '../../types';
import { number, shortCommit } from '../../wording';
import { withSeptet } from '../client';
import { exitCodeOf, follow } from '../follow';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, type Look } from '../output';
import { hang } from '../terminal/layout';
import { choices } from '../terminal/notices';

interface RunOptions {
  file?: string;
  attach?: string[];
  repo?: string;
  from?: string;
  detach?: boolean;
  approvePlan?: boolean;
}

export async function run(call: Invocation): Promise<number> {
  const { file, attach, repo, from, detach, approvePlan } = call.options as RunOptions;
  const [written] = call.args;
  if (written !== undefined && file !== undefined)
    throw new UsageError('Give the task as text or with --file, not both.');
  const task = file === undefined ? written : await readTask(file);
  if (task === undefined)
    throw new UsageError('There is no task. Give it in quotes, septet run "TASK", or with --file.');

  return withSeptet(call, async (septet) => {
    const started = await septet.start({ task, attach, repo, from, approvePlan });
    const { runId } = started;
    const stream = call.json ? process.stderr : process.stdout;
    const look = lookOf(stream);
    print(openingLines(started, await septet.temporalUrl(runId), look), stream);
    if (detach) {
      if (call.json) printJson(started);
      else print(choices([[`septet watch ${runId}`, 'follow it and answer its questions']], look));
      return 0;
    }
    const last = await follow(septet, runId, { json: call.json });
    if (call.json) printJson(last);
    return exitCodeOf(last);
  });
}

function openingLines(
  { runId, commit, dirty }: StartedRun,
  url: string | undefined,
  { colours, width }: Look,
): string[] {
  const start = commit ? `starts from commit ${shortCommit(commit)}` : 'starts from an empty repository';
  const leftAlone = 'Your uncommitted changes are left alone, and the run does not see them.';
  return [
    ...hang('', `Run ${colours.bold(runId)} ${start}.`, width),
    ...(dirty ? hang(colours.yellow('! '), leftAlone, width) : []),
    ...(url ? [colours.dim(`In Temporal: ${url}`)] : []),
    '',
  ];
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
