import { statSync } from 'node:fs';
import type { Config } from '../../../domain/config';
import { UsageError } from '../../../domain/errors';
import { formTeam } from '../../../domain/models/team';
import { readReviewTasks, readTasks, type EvalTask } from '../../../infra/eval-tasks';
import { git } from '../../../infra/git';
import { isConfined, withoutLeave } from '../../../lib/sandbox/sandbox';
import { Connections } from '../../connections';
import { withFiles } from '../../eval/fetched-task';
import { reachOfSeats } from '../../eval/hidden-tests';
import { makeTaskFolder, LINE_UPS, totalsOf, type LineUp, type Score, type Totals } from '../../eval/scoreboard';
import { repositoryOf, runTrial } from '../../eval/trial';
import { dollars, duration, oneLine } from '../../wording';
import { scoreReviews } from '../eval-reviews';
import type { Invocation } from '../invocation';
import { interruptibly, print, printJson, progress } from '../output';
import { columns } from '../terminal/layout';

type Row = Score & { task: string; lineUp: LineUp; runId: string };

const STOPPED = 130;
const NAMES: Record<LineUp, string> = { team: 'The team', solo: 'Code alone' };

export async function run(call: Invocation): Promise<number> {
  const [path = ''] = call.args;
  const only = call.options.only as string[] | undefined;
  const reviews = statSync(path, { throwIfNoEntry: false })?.isFile() ? chosen(readReviewTasks(path), only) : undefined;
  const tasks = reviews ? [] : chosen(readTasks(path), only);
  const connections = new Connections({ config: call.config, progress, staysDown: true });
  try {
    const { config } = await connections.loadConfig(connections.configFile);
    formTeam(config, connections.env);
    const complete = await (reviews
      ? scoreReviews(connections, config, reviews, call)
      : scoreTasks(connections, config, tasks, call));
    if (!complete) progress('Stopped. The present run goes on, and the same command carries on from there.');
    return complete ? 0 : STOPPED;
  } finally {
    await connections.close();
  }
}

function chosen<Task extends { name: string }>(tasks: Task[], only: string[] | undefined): Task[] {
  const named = (name: string): Task => {
    const task = tasks.find((one) => one.name === name);
    if (task) return task;
    throw new UsageError(`There is no task ${oneLine(name)}. Name one of ${tasks.map((one) => one.name).join(', ')}.`);
  };
  return only ? [...new Set(only)].map(named) : tasks;
}

/** Returns whether all of them were scored. */
async function scoreTasks(
  connections: Connections,
  config: Config,
  given: EvalTask[],
  { json }: Invocation,
): Promise<boolean> {
  const tasks: EvalTask[] = [];
  for (const task of given) tasks.push(await withFiles(task, connections.home));
  const sealed = await checkSealed(connections, config, tasks[0]!);
  const rows = await interruptibly((signal) => scoreAll(connections, config, tasks, signal));
  const complete = rows.length === tasks.length * LINE_UPS.length;
  const totalsFor = (lineUp: LineUp): Totals => totalsOf(rows.filter((row) => row.lineUp === lineUp));
  if (json) printJson({ complete, sealed, team: totalsFor('team'), solo: totalsFor('solo'), runs: rows });
  else {
    const totals = LINE_UPS.map((lineUp) => {
      const { solved, tasks: scored, deliveredButWrong, questions, usd, seconds } = totalsFor(lineUp);
      return [
        NAMES[lineUp],
        `${solved} of ${scored}`,
        `${deliveredButWrong}`,
        `${questions}`,
        dollars(usd),
        duration(seconds * 1000),
      ];
    });
    print(columns([['', 'Solved', 'Delivered but wrong', 'Questions', 'Cost', 'Time'], ...totals]));
  }
  return complete;
}

async function checkSealed({ home, env }: Connections, config: Config, task: EvalTask): Promise<boolean> {
  // Nobody is there to answer its runs' questions.
  await isConfined(withoutLeave(config.sandbox.mode), { home, progress });
  const repo = await repositoryOf(task, makeTaskFolder(home, config, task));
  const commit = (await git(['rev-parse', 'HEAD'], { cwd: repo })).trim();
  const reach = await reachOfSeats({ task, repo, commit, config, env, home });
  if (reach === 'visible') {
    throw new UsageError(
      `Seats' commands could read the hidden tests in ${task.dir}. Copy the tasks to your home folder.`,
    );
  }
  if (reach === 'unconfined')
    progress('Commands run unconfined here, so a seat could find the hidden tests. Publish no score.');
  return reach === 'sealed';
}

async function scoreAll(
  connections: Connections,
  config: Config,
  tasks: EvalTask[],
  signal: AbortSignal,
): Promise<Row[]> {
  const rows: Row[] = [];
  for (const task of tasks) {
    const dir = makeTaskFolder(connections.home, config, task);
    for (const lineUp of LINE_UPS) {
      if (signal.aborted) return rows;
      const { runId, score } = await runTrial({ connections, config, task, signal }, dir, lineUp);
      if (!score) return rows;
      rows.push({ task: task.name, lineUp, runId, ...score });
      progress(`${oneLine(task.name)}, ${NAMES[lineUp]}: ${score.result} (run ${runId})`);
    }
  }
  return rows;
}
