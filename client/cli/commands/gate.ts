import { z } from 'zod';
import type { GateCommands } from '../../../domain/gate/gate';
import { ORIGIN_TEXT } from '../../../domain/gate/origins';
import { capped } from '../../../domain/text/text';
import { Home } from '../../../infra/home';
import { runGate } from '../../../lib/gate/check-head';
import { printable } from '../../wording';
import type { Invocation } from '../invocation';
import { interruptibly, lookOf, print, printJson, progress } from '../output';

const Options = z.object({
  repo: z.string().default('.'),
  base: z.string().optional(),
  excuse: z.array(z.string()).default([]),
});

const LISTED = 10;

export async function run(call: Invocation): Promise<number> {
  const { repo, base, excuse: excuses } = Options.parse(call.options);
  const outcome = await interruptibly(async (interrupted) => {
    // Commands outlive the process that started them, so a CI job that is cancelled has to end them first.
    const terminated = new AbortController();
    for (const name of ['SIGTERM', 'SIGHUP']) process.once(name, () => terminated.abort());
    const signal = AbortSignal.any([interrupted, terminated.signal]);
    const options = { repo, base, excuses, configFile: call.config, home: new Home(), signal, onProgress: progress };
    return runGate(options).catch((error: unknown) => {
      if (!signal.aborted) throw error;
    });
  });
  if (!outcome) {
    progress('Cancelled.');
    return 1;
  }
  const exitCode = outcome.green ? 0 : 1;
  const warnings = outcome.warnings.map((warning) => printable(`Warning: ${warning}`));
  if (call.json) {
    print(warnings, process.stderr);
    printJson(outcome);
    return exitCode;
  }

  const { colours } = lookOf();
  const { passed, failed, skipped } = outcome.tests;
  const counts = outcome.perTest ? `${passed} passed, ${failed} failed, ${skipped} skipped` : 'by exit code';
  const verdict = outcome.green ? colours.green('Green') : colours.red('Red');
  const against = outcome.base ? ` against ${outcome.base.slice(0, 7)}` : '';
  const details = [
    ...(outcome.explanation ? [...outcome.explanation.split('\n'), ''] : []),
    ...Object.entries(outcome.origins).map(
      ([key, origin]) => `${key}: ${String(outcome.commands[key as keyof GateCommands])} (${ORIGIN_TEXT[origin]})`,
    ),
    ...listed('Flaky', outcome.flaky),
    ...listed('Excused', outcome.excused),
    ...(outcome.excusable.length > 0 ? ['If this is intended, name the tests or their files with --excuse.'] : []),
  ];
  print([
    ...details.map((line) => printable(line)),
    ...warnings.map(colours.yellow),
    `${colours.bold(verdict)}: ${outcome.commit.slice(0, 7)}${against}, ${counts}`,
  ]);
  return exitCode;
}

function listed(label: string, ids: string[]): string[] {
  return capped(ids, LISTED, (more) => `${more} more`).map((id) => `${label}: ${id}`);
}
