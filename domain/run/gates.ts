import { excusesIn } from '../gate/excuses';
import type { GateView } from '../gate/gate';
import type { Checkpoint, Shown } from '../gate/protection';
import { testsMatching } from '../gate/tests';
import type { GateSetup } from './gate-setup';
import type { Answered, Line, LineOf, Red } from './journal';
import type { Planning } from './planning';
import type { Excuse } from './run-view';

/** The gate's verdicts on Code's commits, with the tests that came to be protected or excused. */
export class Gates {
  readonly all: GateView[] = [];
  last?: { commit: string; observation: string; red?: Red };
  readonly excuses: Excuse[] = [];
  /** Of those, the plan's patterns, which speak of the base commit's tests, and by test id what questions showed. */
  readonly planExcuses: string[] = [];
  readonly shownExcuses = new Map<string, Shown>();
  readonly checkpoints: Checkpoint[] = [];
  /** Code's latest commit message, which a question about tests shows as the reason. */
  private codesReason = '';

  constructor(
    private readonly planning: Planning,
    private readonly setup: GateSetup,
  ) {}

  get excusePatterns(): string[] {
    return this.excuses.map(({ pattern }) => pattern);
  }

  apply(line: Line): void {
    if (line.type === 'gated') this.gated(line);
    else if (line.type === 'continued') for (const [id, shown] of line.shownExcuses) this.shownExcuses.set(id, shown);
    else if (line.type === 'under-review') this.excuseForReview(line);
    else if (line.type === 'handed-off') this.codesReason = line.message;
    else if (line.type === 'validated' || (line.type === 'broke' && line.fixed.length > 0)) this.protectReviewed();
    else if (line.type === 'answered' && (line.decision === 'approve' || line.decision === 'excuse')) {
      // Approval in advance is no answer, and excuses no test.
      if (line.topic.kind === 'plan') this.excuseByPlan(line.by);
      if (line.topic.kind === 'tests') this.excuseShown(line);
    }
  }

  /**
   * A commit has passed its review when it reaches the Validator, and a fix when the Breaker finds it good. Until then
   * Code may change its own new tests, which a finding often shows to be wrong.
   */
  private protectReviewed(): void {
    if (!this.last) return;
    const { commit, observation } = this.last;
    const last = this.checkpoints.at(-1);
    if (last?.observation !== observation || last.excused) this.checkpoints.push({ commit, observation });
  }

  private excuseByPlan(by: string): void {
    for (const { tests, reason } of this.planning.plan?.excuse ?? []) this.excuse([tests], reason, by);
    this.excuse(this.setup.baselines.current?.failing ?? [], 'It already failed on the base commit.', by);
    for (const { pattern } of this.excuses) this.planExcuses.push(pattern);
  }

  private excuseForReview({ excuses, by }: LineOf<'under-review'>): void {
    this.excuse(excuses, 'It was named when the review was started.', by);
    this.planExcuses.push(...excuses);
  }

  private excuse(patterns: string[], reason: string, by: string, change?: string): void {
    for (const pattern of patterns) this.excuses.push({ pattern, reason, change, by, tests: [] });
  }

  private excuseShown({ question, items, by }: Answered): void {
    const { commit = '', red } = this.last ?? {};
    const listed = red?.excusable?.tests ?? [];
    const patterns = items && excusesIn(items, listed);
    this.excuse(
      patterns ?? listed.map(({ id }) => id),
      `Excused in answer to question ${question}.`,
      by,
      this.codesReason,
    );
    const covered = patterns ? [...testsMatching(patterns, listed).values()].flat() : listed;
    for (const { id, why } of covered) this.shownExcuses.set(id, { commit, why });
  }

  private gated({ gate, observation, red, excused }: LineOf<'gated'>): void {
    // The same observation, judged again after an excuse, is still one run of the gate.
    if (this.last?.observation === observation) this.all.pop();
    const excusedIds = [...new Set(Object.values(excused).flat())];
    this.all.push({ ...gate, explanation: red?.explanation, excused: excusedIds.length || undefined });
    this.last = { commit: gate.commit, observation, red };
    // On a red commit, a change that only the plan excuses may yet be taken back.
    const settled = excusedIds.filter((id) => gate.green || this.shownExcuses.get(id)?.commit === gate.commit);
    if (settled.length > 0) this.checkpoints.push({ commit: gate.commit, observation, excused: settled });
    for (const excuse of this.excuses) {
      const tests = Object.hasOwn(excused, excuse.pattern) ? excused[excuse.pattern] : [];
      excuse.tests = [...new Set([...excuse.tests, ...(tests ?? [])])];
    }
  }
}
