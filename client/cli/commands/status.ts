import { followingWarnings } from '../../../domain/pull-request/wording';
import { hasEnded, type RunView } from '../../../domain/run/run-view';
import { oneLine, sentBy } from '../../wording';
import { withSeptet } from '../client';
import type { Invocation } from '../invocation';
import { lookOf, print, printJson, type Look } from '../output';
import { rememberShown } from '../shown';
import { board } from '../terminal/board';
import { hang } from '../terminal/layout';
import { answerCommands, endingLines, lostHost, queuedFor, questionLines } from '../terminal/notices';

export function run(call: Invocation): Promise<number> {
  return withSeptet(call, async (septet) => {
    const view = await septet.status(call.args[0]);
    rememberShown(view);
    if (call.json) printJson(view);
    else print(statusLines(view, lookOf()));
    return 0;
  });
}

function statusLines(view: RunView, look: Look): string[] {
  const { runId, question, signals, status, host } = view;
  const ignored = signals
    .slice(signals.findLastIndex(({ outcome }) => outcome === 'answered') + 1)
    .filter(({ outcome }) => outcome === 'ignored')
    .map((receipt) => `Ignored ${receipt.signal} from ${sentBy(receipt)}: ${receipt.detail}`);
  const warnings = [
    ...view.warnings,
    ...(view.following ? followingWarnings(view.following) : []),
    ...ignored.slice(-3),
    ...(view.queued ? [queuedFor(view)] : []),
    ...(host.lost && !hasEnded(status) ? [lostHost(view)] : []),
  ];
  return [
    ...board(view, look),
    ...(warnings.length > 0 ? [''] : []),
    ...warnings.flatMap((warning) => hang(look.colours.yellow('! '), oneLine(warning), look.width)),
    ...(question ? [...questionLines(question, look), ...answerCommands(runId, question, look)] : []),
    ...(hasEnded(status) ? ['', ...endingLines(view, look)] : []),
  ];
}
