import type { PullRequestOptions, PullRequestResult } from '../../types';
import { count, oneLine, shortCommit } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, type Look } from '../output';
import { hang } from '../terminal/layout';
import { choices } from '../terminal/notices';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const result = await septet.pullRequest(call.args[0], call.options as PullRequestOptions);
    if (call.json) printJson(result);
    else print(resultLines(result, lookOf()));
    return 0;
  });
}

function resultLines(result: PullRequestResult, look: Look): string[] {
  const { colours, width } = look;
  const { url, state, opened, branch, base, commit, earlierCommits, followedBy } = result;
  const done = opened ? 'Opened' : state === 'merged' ? 'Already merged:' : 'Up to date:';
  const earlier = `It also holds ${count(earlierCommits, 'commit')} that the run started from, and that ${base} lacks.`;
  return [
    `${colours.green('✓')} ${done} ${colours.bold(oneLine(url))}`,
    ...hang('  ', colours.dim(oneLine(`${branch} at ${shortCommit(commit)}, into ${base}`)), width),
    ...(earlierCommits > 0 ? hang(colours.yellow('! '), oneLine(earlier), width) : []),
    ...(followedBy && state === 'open' ? followedLines(followedBy, look) : []),
  ];
}

function followedLines(runId: string, look: Look): string[] {
  const next: [string, string][] = [
    [`septet watch ${runId}`, 'see what it does'],
    [`septet cancel ${runId}`, 'stop following'],
  ];
  return [
    '',
    ...hang('', `Run ${runId} follows it, until it is merged or closed.`, look.width),
    ...choices(next, look),
  ];
}
