// What a plan says of the gate: its commands, where they came from, and how they fare on the base commit.
import { partlyProtected, protectsTests, type BaseRun } from '../../domain/gate/baselines';
import type { GateCommands } from '../../domain/gate/gate';
import { differingKeys, ORIGIN_TEXT, sameCommands, type Origins } from '../../domain/gate/origins';
import type { RunRecord } from '../../domain/run/record';
import { block, code, inline, item } from '../../domain/text/markdown';
import { clip } from '../../domain/text/text';

const MAX_LISTED_TRIALS = 10;
const TRIED_COMMAND_LENGTH = 300;

export interface GateParts {
  /** Stands before all else, when the base commit's tests are not all protected. */
  notice?: string;
  gate: string[];
  log: string[];
  tried: string[];
  failing: string[];
  warnings: string[];
}

export function gateParts(record: RunRecord, proposed: GateCommands | undefined, inAdvance: boolean): GateParts {
  const { commands: present, baselines } = record.setup;
  const { current, trials } = baselines;
  const changes = proposed !== undefined && !sameCommands(proposed, present);
  const run = changes ? baselines.trialOf(proposed) : current;
  const baseline = protectsTests(run) || !protectsTests(current) ? run : current;
  const changed = changes ? differingKeys(proposed, present) : [];
  const origins: Origins = { ...record.setup.origins, ...Object.fromEntries(changed.map((key) => [key, 'architect'])) };
  const adoption = inAdvance ? '' : ' Approving the plan adopts them, and they are remembered for this repository.';
  const others = trials.filter((trial) => trial !== run);
  return {
    notice: notice(run, baseline, inAdvance),
    gate: [
      changes && `The Architect proposes these commands.${adoption}`,
      commandLines(proposed ?? present, origins).join('\n'),
      run && `On the base commit: ${inline(countsText(run))}`,
    ].filter((part) => typeof part === 'string'),
    log: run?.explanation ? [block(run.explanation)] : [],
    tried: [
      ...(changes && current ? [triedItem('At the start', present, current)] : []),
      ...others.slice(-MAX_LISTED_TRIALS).map((trial) => triedItem('By the Architect', trial.commands, trial)),
      ...(others.length > MAX_LISTED_TRIALS ? [item(`and ${others.length - MAX_LISTED_TRIALS} earlier tries`)] : []),
    ],
    failing: baseline?.failing ?? [],
    warnings: [
      ...[...record.warnings].filter((text) => !current?.warnings?.includes(text)),
      ...(baseline?.warnings ?? []),
    ],
  };
}

function notice(run: BaseRun | undefined, baseline: BaseRun | undefined, inAdvance: boolean): string | undefined {
  const consent = inAdvance ? '' : ' Approving this plan says to go on all the same; approval in advance does not.';
  if (baseline?.partial) return `**${partlyProtected()}**${consent}`;
  if (protectsTests(run)) return undefined;
  const fact = `No test ${run && run.gate.tests.failed > 0 ? 'passed' : 'ran'} on the base commit`;
  if (protectsTests(baseline))
    return `**${fact} with this plan's commands.** Those that passed with the present ones stay protected.`;
  return `**${fact}, so none is protected.**${consent}`;
}

export function countsText({ gate: { green, reasons, tests } }: BaseRun): string {
  const { passed, failed, skipped } = tests;
  if (passed + failed + skipped === 0) return green ? 'Green, by its exit code alone.' : reasons.join(' ');
  const counts = `${passed} tests passed, ${failed} failed, ${skipped} skipped.`;
  return green || failed > 0 ? counts : `${counts} ${reasons.join(' ')}`;
}

export function commandLines(commands: GateCommands, origins: Origins = {}): string[] {
  return Object.entries(commands).map(([name, value]) => {
    const [text, origin] = [String(value), origins[name as keyof GateCommands]];
    const from = origin ? ` (${ORIGIN_TEXT[origin]})` : '';
    return text.includes('\n')
      ? `${item(`${name}${from}:`)}\n\n${block(text)}\n`
      : item(`${name}: ${code(text)}${from}`);
  });
}

function triedItem(who: string, commands: GateCommands, run: BaseRun): string {
  return item(
    `${who}: ${inline(countsText(run))}`,
    Object.entries(commands).map(([name, value]) => `${name}: ${code(clip(String(value), TRIED_COMMAND_LENGTH))}`),
  );
}
