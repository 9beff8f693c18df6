import type { Config } from '../../domain/config';
import { readText } from '../../infra/text-file';
import type { ReviewTask } from '../../infra/eval-tasks';
import { parseYaml } from '../../infra/yaml';
import { isConfined, withoutLeave } from '../../lib/sandbox/sandbox';
import type { Connections } from '../connections';
import { Labels, reviewTotals, type ReviewRow } from '../eval/review-totals';
import { runReviewTrial } from '../eval/review-trial';
import { count, dollars, duration, oneLine } from '../wording';
import type { Invocation } from './invocation';
import { interruptibly, print, printJson, progress } from './output';
import { columns } from './terminal/layout';

/** `septet eval` on a list of commits to review. Returns whether all of them were scored. */
export async function scoreReviews(
  connections: Connections,
  config: Config,
  tasks: ReviewTask[],
  { json, options }: Invocation,
): Promise<boolean> {
  const file = options.labels as string | undefined;
  const labels = file === undefined ? {} : parseYaml(readText(file), Labels, file);
  const sealed = await isConfined(withoutLeave(config.sandbox.mode), { home: connections.home, progress });
  if (!sealed) progress('Commands run unconfined here, so a seat could find the later fixes. Publish no score.');
  const rows: ReviewRow[] = [];
  await interruptibly(async (signal) => {
    for (const task of tasks) {
      if (signal.aborted) return;
      const { runId, score } = await runReviewTrial({ connections, config, task, signal });
      if (!score) return;
      rows.push({ task: task.name, runId, hasBug: task.bug !== undefined, ...score });
      const result = score.finished ? count(score.findings.length, 'confirmed finding') : 'unfinished';
      progress(`${oneLine(task.name)}: ${result} (run ${runId})`);
    }
  });

  const complete = rows.length === tasks.length;
  const totals = reviewTotals(rows, labels);
  if (json) printJson({ complete, sealed, ...totals, runs: rows });
  else {
    const { found, bugs, confirmed, wrong, recall, precision, questions, usd, seconds, unlabelled } = totals;
    const share = (part: number | null): string => (part === null ? '-' : `${Math.round(100 * part)}%`);
    const header = ['Known bugs found', 'Recall', 'Wrong findings', 'Precision', 'Questions', 'Cost', 'Time'];
    const figures = [
      `${found} of ${bugs}`,
      share(recall),
      `${wrong} of ${confirmed}`,
      share(precision),
      `${questions}`,
    ];
    print(columns([header, [...figures, dollars(usd), duration(seconds * 1000)]]));
    if (unlabelled.length > 0) {
      const lines = unlabelled.map(({ key, task, title }) => `${key}: wrong # ${oneLine(`${task}: ${title}`)}`);
      print(['', 'These count as wrong until a --labels file calls them known or real:', ...lines]);
    }
  }
  return complete;
}
