import { withStrength } from '../review/strength';
import { acceptsAt, type Line, type Validation } from './journal';
import type { Phase } from './run-view';

/** Where the run is among its stages, and what the Validator has found for them. */
export class Stages {
  phase: Phase = 'prepare';
  current?: number;
  round?: number;
  readonly rounds = new Map<number, number>();
  /** The commit with which each stage passed. */
  readonly passed = new Map<number, string>();
  readonly validations = new Map<string, Validation>();
  /** Ids of criteria that the latest validation found missing. */
  missing: string[] = [];

  constructor(private readonly warnings: Set<string>) {}

  apply(line: Line): void {
    if (line.type === 'phase') {
      ({ phase: this.phase, stage: this.current = this.current, round: this.round = this.round } = line);
      if (line.stage && line.round) this.rounds.set(line.stage, line.round);
    } else if (line.type === 'validated') {
      for (const validation of line.criteria) this.validations.set(validation.id, validation);
      this.missing = line.criteria.filter(({ missing }) => missing).map(({ id }) => id);
    } else if (line.type === 'wrong-versions') {
      for (const { id, wrong } of line.versions) {
        const { evidence = [] } = this.validations.get(id) ?? {};
        this.validations.set(id, { id, evidence: withStrength(evidence, 'caught-wrong', wrong.caughtBy), wrong });
      }
    } else if (line.type === 'stage-passed') {
      this.passed.set(line.stage, line.commit);
      this.missing = [];
    } else if (acceptsAt('criteria', line)) {
      this.warnings.add(`${line.by} let stage ${this.current} pass without evidence for ${this.missing.join(', ')}.`);
    }
  }
}
