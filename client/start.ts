import { randomInt } from 'node:crypto';
import type { Env } from '../domain/config';
import { messageOf, UsageError } from '../domain/errors';
import { formTeam } from '../domain/models/team';
import { MAX_TASK_LENGTH, workflowQueue, type RunOptions } from '../domain/questions/signals';
import { inspectSource, withoutCredentials } from '../infra/git';
import { workflowVersion } from '../infra/stack/build';
import { refuseIfOpen } from '../infra/stack/other-users';
import { saveImages } from '../infra/store/images';
import { startWorkflow } from '../infra/workflow/start';
import { readAttachments } from './attachments';
import type { Connections } from './connections';
import { sender } from './sender';
import type { StartedRun, StartOptions } from './types';
import { clip, number, oneLine } from './wording';

// No vowels, so that an id spells nothing, and no characters that look alike.
const LETTERS = 'bcdfghjkmnpqrstvwxz';
const SYMBOLS = `${LETTERS}23456789`;
const ID_LENGTH = 8;
/** Temporal refuses a summary of over 400 bytes, and a character can take three. */
const TITLE_LENGTH = 100;

/** Checks all that it can before any server starts, so that bad input is refused at once. */
export async function startRun(
  connections: Connections,
  { task: written, attach, repo = '.', from, approvePlan }: StartOptions,
  { solo }: Pick<RunOptions, 'solo'> = {},
): Promise<StartedRun> {
  const { images, tagged } = await readAttachments(attach);
  const task = tagged(checkedTask(written));
  if (withoutCredentials(repo) !== repo) {
    throw new UsageError(
      `A run's repository is stored and shown, so give it as ${withoutCredentials(repo)}, and the login to git's credential helper.`,
    );
  }
  const { source, commit, dirty } = await inspectSource(repo, from);
  const historyLimit = historyLimitIn(connections.env);
  const loaded = await connections.loadConfig(connections.configFile);
  const { fleet, limits } = loaded.config;
  formTeam(loaded.config, connections.env);

  refuseIfOpen(connections, (await connections.ensureStack(loaded)).temporal.open);
  const store = await connections.store();
  const runId = newRunId();
  const title = titleOf(task);
  const host = connections.home.id;
  const options: RunOptions = { approvedBy: approvePlan ? sender() : undefined, solo, historyLimit };
  await connections.withTemporal(async (temporal) => {
    const configFile = loaded.file;
    await store.runs.create({ runId, task, title, repo: source, from: commit, configFile, host, limits, options });
    try {
      await saveImages(store.blobs, runId, images);
      const place = { temporal, taskQueue: workflowQueue(host, fleet), version: workflowVersion() };
      await startWorkflow(place, { ...options, runId, title });
    } catch (error) {
      // If Temporal started it after all, it finds no run and ends.
      await store.runs.remove(runId);
      const cause = messageOf((error as Error).cause ?? error);
      throw new UsageError(`Temporal did not start the run: ${cause}. Check it with septet doctor, then try again.`);
    }
  });
  return { runId, commit, dirty };
}

function checkedTask(written: string): string {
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

function historyLimitIn({ SEPTET_HISTORY_LIMIT: limit }: Env): number | undefined {
  if (!limit) return undefined;
  if (/^[1-9]\d*$/.test(limit)) return Number(limit);
  throw new UsageError('SEPTET_HISTORY_LIMIT must be a number of events, such as 1000.');
}

function titleOf(task: string): string {
  const first = task.split('\n').find((line) => /[\p{L}\p{N}]/u.test(line)) ?? task;
  return clip(oneLine(first).replace(/^#+ /, ''), TITLE_LENGTH);
}

function newRunId(): string {
  const pick = (from: string): string => from.charAt(randomInt(from.length));
  return Array.from({ length: ID_LENGTH }, (_, at) => pick(at === 0 ? LETTERS : SYMBOLS)).join('');
}
