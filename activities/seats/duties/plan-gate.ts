// How the Architect learns of the gate's result on the base commit, and works out other commands.
import { ToolError } from '../../../domain/errors';
import { protectsTests, type BaseRun, type Trial } from '../../../domain/gate/baselines';
import { GateCommands } from '../../../domain/gate/gate';
import { stepsNeedingLeave } from '../../../domain/gate/setup';
import { recordOf, type RunRecord } from '../../../domain/run/record';
import { block } from '../../../domain/text/markdown';
import { capped, joined } from '../../../domain/text/text';
import { countsText } from '../../run/plan-gate-text';
import { gateCommandsText, section } from '../brief';
import type { Ending, SeatTool } from '../calls';
import type { DutyContext, Section } from '../duty';

const MAX_LISTED_TESTS = 20;
const MAX_LISTED_SKIPS = 15;

const TRY_GATE = `Runs commands in the real gate, on a clean checkout of the base commit, and gives the counts and the log. \
Give the whole set. Only \`setup\` has the network. It runs at once if each of its steps, joined by \` && \`, is a step of \
the present setup, \`cd DIR\`, making a venv, or a package manager's plain install of what the repository declares \
(\`npm ci\`, \`.venv/bin/pip install -r FILE -e '.[extra]'\`, \`uv sync --all-extras\`). Its last step may also be \
\`.venv/bin/pip install --only-binary=:all: NAME…\`. Any other setup must wait for the person's leave, so put what needs \
no network into \`build\`.`;

export function baseline({ commands, baselines: { current } }: RunRecord['setup']): Section {
  if (!commands.test) return section('The gate', 'No test command was found, so the plan must give `gate`.');
  const failing = capped(current?.failing ?? [], MAX_LISTED_TESTS).join('\n');
  return section(
    'The gate, and its result on the base commit',
    gateCommandsText(commands),
    current && resultText(current),
    failing && `These already fail. Approval excuses them, unless a criterion names them:\n${block(failing)}`,
  );
}

/** What the Architect is to do about the gate, and what it has tried so far. */
export async function gateToMend(context: DutyContext): Promise<Section> {
  const { baselines, emptyBase, origins } = context.record.setup;
  const { current, trials } = baselines;
  const isSound = current?.gate.green && (origins.test === 'remembered' || !current.warnings?.length);
  return section(
    'Working out the gate',
    !isSound &&
      !emptyBase &&
      "The commands may be at fault, and not the code. See how the project's own developers run its tests, try that with " +
        '`try_gate`, and give the best commands as `gate`. Leave out no test in order to get green.',
    current && (await skippedTests(context, current)),
    ...trials.map((trial) => `You tried:\n${gateCommandsText(trial.commands)}\n${countsText(trial)}`),
  );
}

export function tryGateTool(context: DutyContext): SeatTool {
  return {
    name: 'try_gate',
    description: TRY_GATE,
    parameters: GateCommands,
    async run(form) {
      const commands = form as GateCommands;
      if (!commands.test) throw new ToolError('Give a test command.');
      const ending = askingLeave(context.record.setup, commands);
      if (ending) return { text: 'Not run yet: the person is asked whether this setup may have the network.', ending };
      const trial = await context.tryOnBase(commands);
      return { text: joined([resultText(trial), await skippedTests(context, trial)]) };
    },
  };
}

/** The question that must come before these commands are tried, if any. */
export function askingLeave(
  { commands: present, baselines }: RunRecord['setup'],
  commands: GateCommands,
): Ending | undefined {
  if (stepsNeedingLeave(commands.setup, [present.setup, ...baselines.allowedSetups]).length === 0) return undefined;
  return {
    outcome: { kind: 'ask', topic: { kind: 'gate', trial: true } },
    events: [{ type: 'leave-asked', commands }],
  };
}

export function leaveAnswer({ baselines: { wanted, allowedSetups } }: RunRecord['setup']): Section {
  if (!wanted?.setup) return undefined;
  const verdict = allowedSetups.includes(wanted.setup) ? 'may now be tried. Make your call again' : 'may not be tried';
  return `This setup ${verdict}:\n${block(wanted.setup)}`;
}

/** Commands enter a plan only with a trial. Where that protects nothing, the Architect must have seen it. */
export async function trialForPlan(context: DutyContext, commands: GateCommands): Promise<Trial> {
  const seen = recordOf(await context.events()).setup.baselines.trialOf(commands);
  const trial = seen ?? (await context.tryOnBase(commands));
  if (seen || protectsTests(trial)) return trial;
  throw new ToolError(
    joined([
      'Not accepted: the program tried `gate` on the base commit, and no test passed.',
      resultText(trial),
      'Mend it with `try_gate`. If no commands can work before the task is built, submit these again.',
    ]),
  );
}

function resultText(run: BaseRun): string {
  return joined([countsText(run), ...(run.warnings ?? []), run.explanation && block(run.explanation)]);
}

async function skippedTests(context: DutyContext, { observation, gate, warnings }: BaseRun): Promise<Section> {
  if (gate.tests.skipped === 0 || !warnings?.length) return undefined;
  const skipped = (await context.observation(observation)).tests.filter(({ status }) => status === 'skipped');
  const oneOfEachFile = [...new Map(skipped.map(({ file, id }) => [file ?? id, id])).values()];
  return `Some of the skipped tests:\n${block(oneOfEachFile.slice(0, MAX_LISTED_SKIPS).join('\n'))}`;
}
