import type { Question, Receipt } from '../../../domain/questions/questions';
import { SIGNALS, type SignalName } from '../../../domain/questions/signals';
import { leavesWork, outcomeBlocks, reviewFails, reviewSummary } from '../../../domain/review/outcome';
import type { RunView } from '../../../domain/run/run-view';
import { joined } from '../../../domain/text/text';
import { behindText, oneLine, printable, shortCommit } from '../../wording';
import type { Look } from '../output';
import { columns, hang, widthOf } from './layout';
import { markdown } from './markdown';

export function questionLines({ kind, title, body }: Question, look: Look): string[] {
  const { colours, width } = look;
  const rule = colours.isColorSupported ? [colours.yellow('─'.repeat(width))] : [];
  const heading = hang(
    colours.yellow(kind === 'parked' || kind === 'paused' ? '! ' : '? '),
    colours.bold(oneLine(title)),
    width,
  );
  return ['', ...rule, ...heading, ...(body.trim() ? ['', ...markdown(body, look)] : []), ...rule];
}

export function offered({ actions }: Question): SignalName[] {
  return SIGNALS.filter((signal) => actions[signal] !== undefined);
}

/** Things to type, each with what it does. They are never wrapped, so that they can be copied. */
export function choices(rows: [typed: string, effect: string][], { colours, width }: Look): string[] {
  const table = columns(rows.map(([typed, effect]) => [`  ${colours.cyan(typed)}`, colours.dim(oneLine(effect))]));
  if (table.every((line) => widthOf(line) <= width)) return table;
  return rows.flatMap(([typed, effect]) => [colours.cyan(typed), ...hang('  ', colours.dim(oneLine(effect)), width)]);
}

export function answerCommands(runId: string, question: Question, look: Look): string[] {
  const id = `--question ${oneLine(question.id)}`;
  const commands = {
    approve: `septet approve ${runId} ${id}`,
    reply: `septet reply ${runId} "TEXT" ${id}`,
    pause: `septet pause ${runId}`,
    resume: `septet resume ${runId}`,
  };
  const rows = offered(question).map((signal): [string, string] => [commands[signal], question.actions[signal] ?? '']);
  return ['', ...choices([...rows, [`septet cancel ${runId}`, 'stop the run']], look)];
}

export function receiptLines({ outcome, detail }: Receipt, { colours, width }: Look): string[] {
  const lead = outcome === 'ignored' ? colours.yellow('! ') : colours.green('✓ ');
  return hang(lead, oneLine(detail), width);
}

export function queuedFor({ queued = '' }: RunView): string {
  return `The run waits its turn. ${oneLine(queued)}`;
}

export function lostHost({ runId, host }: RunView): string {
  return `The worker on ${oneLine(host.name)} has not been heard from. Start it there, or move the run here with septet resume ${runId}.`;
}

function reviewLines(run: RunView, look: Look): string[] {
  const { colours, width } = look;
  const { runId, review } = run;
  const found = joined(outcomeBlocks(run));
  const posted =
    review?.posted && (review.posted.url ? ` Posted: ${oneLine(review.posted.url)}` : ' Nothing new to post.');
  const fix: [string, string][] = leavesWork(run)
    ? [[`septet continue ${runId}`, 'have it fixed, on a branch of its own']]
    : [];
  return [
    ...(found ? [...markdown(found, look), ''] : []),
    ...hang(reviewFails(run) ? colours.red('✗ ') : colours.green('✓ '), reviewSummary(run) + (posted ?? ''), width),
    '',
    ...choices([[`septet report ${runId}`, 'all of it, as Markdown'], ...fix], look),
  ];
}

export function unfinishedReviewLines(run: RunView, look: Look): string[] {
  const found = joined(outcomeBlocks(run));
  const stopped = `Review ${run.runId} is not finished. It waits for the answer above, which nobody gives in CI.`;
  return [...(found ? [...markdown(found, look), ''] : []), ...hang(look.colours.red('✗ '), stopped, look.width)];
}

/** The demo's models end with its command, so its run cannot be taken further. */
export function endingLines(run: RunView, look: Look, isDemo = false): string[] {
  const { colours, width } = look;
  const branch = run.branch && oneLine(run.branch);
  const kept = branch ? ` Its unfinished work is on ${branch}.` : '';
  const report: [string, string] = [`septet report ${run.runId}`, 'what was built, tested and left open'];
  const goOn: [string, string] = isDemo
    ? ['septet init', 'set up real models, for your own repository']
    : [`septet continue ${run.runId} "TEXT"`, 'go on from here'];
  if (run.status === 'delivered') {
    const where = `${colours.bold(branch)}${run.commit ? ` at ${shortCommit(run.commit)}` : ''} in ${oneLine(run.repo)}`;
    const pull: [string, string][] =
      run.pullRequest || isDemo ? [] : [[`septet pr ${run.runId}`, 'open a pull request']];
    const behind = run.behind ? hang(colours.yellow('! '), oneLine(behindText(run.behind)), width) : [];
    const catchUp: [string, string][] = run.behind?.conflicts
      ? [[`septet continue ${run.runId} --catch-up`, `merge ${run.behind.branch}`]]
      : [];
    const next = choices([[`septet diff ${run.runId}`, 'read the change'], report, goOn, ...catchUp, ...pull], look);
    return [...hang(colours.green('✓ '), `Delivered ${where}`, width), ...behind, '', ...next];
  }
  if (run.status === 'reviewed') return reviewLines(run, look);
  if (run.status === 'answered') {
    const next = choices([[`septet continue ${run.runId} "TEXT"`, 'ask more, or have it changed after all']], look);
    const done = hang(colours.green('✓ '), 'Answered, with no change to the repository', width);
    return [...done, '', ...markdown(run.answer ?? '', look), '', ...next];
  }
  if (run.status === 'merged' || run.status === 'closed') {
    return hang(colours.green('✓ '), `The pull request was ${run.status}.`, width);
  }
  if (run.status === 'cancelled') {
    const lines = hang(
      colours.red('✗ '),
      `Run ${run.runId} was cancelled${run.cancelledBy ? ` by ${oneLine(run.cancelledBy)}` : ''}.${kept}`,
      width,
    );
    if (!run.failure) return branch ? [...lines, '', ...choices([goOn], look)] : lines;
    const again = choices([[`septet cancel ${run.runId}`, 'put it on a branch, once that is mended']], look);
    return [...lines, ...hang(colours.yellow('! '), oneLine(run.failure), width), '', ...again];
  }
  const [cause = '', ...more] = printable(run.failure ?? '')
    .trim()
    .split('\n');
  const next = choices([[`septet logs ${run.runId}`, 'what the seats did'], report, goOn], look);
  return [
    ...hang(colours.red('✗ '), `Run ${run.runId} failed: ${cause}${kept}`, width),
    ...more.map((line) => `  ${line}`),
    '',
    ...next,
  ];
}
