import { capped } from '../../domain/text/text';
import type { Septet } from '../septet';
import type { ContinuedRun, StartedReview, StartedRun } from '../types';
import { count, oneLine, shortCommit } from '../wording';
import { exitCodeOf, follow, needsAnswer } from './follow';
import type { Invocation } from './invocation';
import { lookOf, print, printJson, type Look } from './output';
import { hang } from './terminal/layout';
import { choices } from './terminal/notices';

type Started = StartedRun & Partial<ContinuedRun & StartedReview>;

const MAX_NAMED_FILES = 10;

/** Says where a new run starts, and follows it unless the person detaches. Returns the exit code. */
export async function showStarted(septet: Septet, started: Started, { json, options }: Invocation): Promise<number> {
  const { runId } = started;
  const stream = json ? process.stderr : process.stdout;
  const look = lookOf(stream);
  print(openingLines(started, await septet.temporalUrl(runId), look), stream);
  if (options.detach) {
    if (json) printJson(started);
    else print(choices([[`septet watch ${runId}`, 'follow it and answer its questions']], look));
    return 0;
  }
  // A plan is meant to be waited for. A review asks only when it is stuck, and would hold its job until that times out.
  const unattended = started.name !== undefined && /^(true|1)$/i.test(process.env.CI ?? '');
  const last = await follow(septet, runId, { json, unattended });
  if (json) printJson(last);
  return unattended && needsAnswer(last) ? 2 : exitCodeOf(last);
}

function openingLines(started: Started, url: string | undefined, { colours, width }: Look): string[] {
  const { runId, parent, commit, dirty, changes, name, base = '' } = started;
  const start = commit ? `from commit ${shortCommit(commit)}` : 'from an empty repository';
  const named = (paths: string[]): string => oneLine(capped(paths, MAX_NAMED_FILES).join(', '));
  const what = name && `reviews ${oneLine(name)} against ${shortCommit(base)}, at commit ${shortCommit(commit ?? '')}`;
  const taken = changes?.taken.length
    ? `, which holds your changes to ${count(changes.taken.length, 'file')}: ${named(changes.taken)}`
    : '';
  const leftAlone = changes
    ? `The run does not see your changes in ${named(changes.leftOut)}: each is a repository of its own.`
    : 'Your uncommitted changes are left alone, and the run does not see them.';
  return [
    ...hang(
      '',
      `Run ${colours.bold(runId)} ${what || `${parent ? `continues run ${parent}` : 'starts'} ${start}`}${taken}.`,
      width,
    ),
    ...(dirty ? hang(colours.yellow('! '), leftAlone, width) : []),
    ...(url ? [colours.dim(`In Temporal: ${url}`)] : []),
    '',
  ];
}
