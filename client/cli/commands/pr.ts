import type { PullRequestOptions, PullRequestResult } from '../../types';
import { count, oneLine, shortCommit } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, type Look } from '../output';
import { hang } from '../terminal/layout';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const result = await septet.pullRequest(call.args[0], call.options as PullRequestOptions);
    if (call.json) printJson(result);
    else print(resultLines(result, lookOf()));
    return 0;
  });
}

function resultLines(result: PullRequestResult, { colours, width }: Look): string[] {
  const { url, state, opened, branch, base, commit, earlierCommits } = result;
  const done = opened ? 'Opened' : state === 'merged' ? 'Already merged:' : 'Up to date:';
  const earlier = `It also holds ${count(earlierCommits, 'commit')} that the run started from, and that ${base} lacks.`;
  return [
    `${colours.green('✓')} ${done} ${colours.bold(oneLine(url))}`,
    ...hang('  ', colours.dim(oneLine(`${branch} at ${shortCommit(commit)}, into ${base}`)), width),
    ...(earlierCommits > 0 ? hang(colours.yellow('! '), oneLine(earlier), width) : []),
  ];
}
