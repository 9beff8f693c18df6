import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { leftUnder, sendSignal } from '../test/support/process-table';
import { CHECKS } from './checks';
import { KEYS, startModels } from './models';
import { ChaosRun } from './run';
import type { Sabotage } from './sabotage';
import { type Kind, type Scenario, scenarioOf } from './schedule';
import { GATE } from './script';
import { ChaosStack, insist } from './stack';

export interface Campaign {
  runs: number;
  seed: number;
  /** How many runs go at once. */
  parallel: number;
  kinds: readonly Kind[];
  sabotage?: Sabotage;
  /** Aborting it starts no further run, and stops the stack. */
  signal: AbortSignal;
  progress(line: string): void;
}

export interface Violation {
  /** Absent for one that concerns the whole stack. */
  run?: number;
  check: string;
  detail: string;
}

export interface Report {
  runs: number;
  faults: number;
  delivered: number;
  violations: Violation[];
}

/** Waits that are minutes by default, so that a stalled stream and an open circuit cost seconds. */
const GATEWAY = { byteStall: '3s', cooldown: '1s' };

export async function runCampaign(campaign: Campaign): Promise<Report> {
  const { seed, kinds, progress, signal } = campaign;
  const scenarios = Array.from({ length: campaign.runs }, (_, at) => scenarioOf(seed, at + 1, kinds));
  const references = [...new Set(scenarios.map(({ amended }) => amended))].map((amended, at): Scenario => ({
    number: campaign.runs + 1 + at,
    amended,
    meeting: false,
    faults: [],
  }));
  const runs = new Map<number, ChaosRun>();
  const team = await startModels(runs, () => stack);
  const stack = new ChaosStack({ variable: team.provider.keyVariable, ...KEYS }, campaign.sabotage);
  const interrupted = new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));

  const violations: Violation[] = [];
  const check = async (run: ChaosRun): Promise<Violation[]> => {
    const reference = runs.get(references.find(({ amended }) => amended === run.scenario.amended).number);
    // In turn, so that Postgres is up, and a worker that was frozen during this run has done its worst.
    const stored = await stack.inTurn(() => insist('the transcripts', () => stack.store.transcripts.read(run.runId)));
    return Object.entries(CHECKS).flatMap(([check, find]) =>
      [...find({ run, reference, stored, thaws: stack.thaws })].map((detail) => ({
        run: run.scenario.number,
        check,
        detail,
      })),
    );
  };
  const play = async (waiting: Scenario[]): Promise<void> => {
    const lane = async (): Promise<void> => {
      for (let scenario = waiting.shift(); scenario && !signal.aborted; scenario = waiting.shift()) {
        const run = new ChaosRun(stack, scenario);
        runs.set(scenario.number, run);
        await run.play();
        const found = await check(run);
        violations.push(...found);
        if (found.length > 0) await stack.inTurn(() => run.keepEvidence(join(stack.dir, 'logs'))).catch(progress);
        progress(describe(run, found));
      }
    };
    await Promise.race([interrupted, Promise.all(Array.from({ length: campaign.parallel }, lane))]);
  };

  try {
    await stack.start({ ...team.config, gate: GATE, gateway: GATEWAY }, { ownDisk: kinds.includes('fill-disk') });
    await play([...references]);
    await play([...scenarios]);
    violations.push(...team.provider.refusals.map((detail) => ({ check: 'request-refused', detail })));
    violations.push(...(await leftovers(join(stack.test.home.dir, 'runs'), 'its run had ended')));
  } finally {
    await stack.stop();
    await team.provider.close();
    violations.push(...stack.witness.deaths.map((detail) => ({ check: 'worker-died', detail })));
    violations.push(...(await leftovers(stack.dir, 'septet down')));
    if (violations.length > 0 && !campaign.sabotage) progress(`Every log is kept in ${join(stack.dir, 'logs')}`);
    else rmSync(stack.dir, { recursive: true, force: true, maxRetries: 3 });
  }

  const faults = scenarios.flatMap((scenario) => scenario.faults.filter(({ injected }) => injected));
  progress(kinds.map((kind) => `${kind} ${faults.filter((fault) => fault.kind === kind).length}`).join(', '));
  const delivered = scenarios.filter(({ number }) => runs.get(number).view?.status === 'delivered').length;
  return { runs: scenarios.length, faults: faults.length, delivered, violations };
}

/** All that works in the harness's own folder descends from it, so it ends what it finds. */
async function leftovers(dir: string, after: string): Promise<Violation[]> {
  const left = await leftUnder(dir);
  for (const { pid } of left) sendSignal(pid, 'SIGKILL');
  return left.map(({ command }) => ({ check: 'process-left', detail: `After ${after}: ${command.slice(0, 200)}` }));
}

function describe({ scenario, runId, view, parkings }: ChaosRun, found: Violation[]): string {
  const faults = scenario.faults.filter(({ injected }) => injected).map(({ kind, moment }) => `${kind} at ${moment}`);
  const outcome =
    found.length > 0 ? `VIOLATES ${[...new Set(found.map(({ check }) => check))].join(' and ')}` : view.status;
  return `Run ${scenario.number}, ${runId}, ${outcome}${parkings.length > 0 ? ` after ${parkings.length} resumes` : ''}: ${faults.join(', ') || 'no faults'}`;
}
