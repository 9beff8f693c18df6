import { Baselines, protectsTests, type BaseRun } from '../gate/baselines';
import type { GateCommands } from '../gate/gate';
import { sameCommands, type Origins } from '../gate/origins';
import type { Answered, HandOff, Line } from './journal';
import { approvesPlan, type Planning } from './planning';

const NO_PROTECTION = 'No test passed on the base commit, so none of its tests is protected. The person said to go on.';
const SOME_PROTECTION = 'Not every test could be protected. The person said to go on.';

/** The commands that the run's gate has, and how they fare on the base commit. */
export class GateSetup {
  commands: GateCommands = {};
  /** Where the commands that the run started with came from. */
  origins: Origins = {};
  /** Those that a person adopted in this run, and those that wait for their word. */
  approved?: { commands: GateCommands; approvedAt: string };
  proposal?: HandOff['proposal'];
  setupFailure?: string;
  /** Why the tests of a commit that was merged in cannot be protected. */
  incomingFailure?: string;
  emptyBase = false;
  readonly baselines = new Baselines();
  private goesOnUnprotected = false;
  private goesOnPartlyProtected = false;

  constructor(
    private readonly planning: Planning,
    private readonly warnings: Set<string>,
  ) {}

  /** Tests are unprotected, and no person has said to go on so. */
  get needsConsent(): boolean {
    if (this.goesOnUnprotected) return false;
    return this.lacksAWholeSide || (this.baselines.current?.partial === true && !this.goesOnPartlyProtected);
  }

  /** A repository with no files has no test to lose. */
  private get lacksAWholeSide(): boolean {
    return (!protectsTests(this.baselines.current) && !this.emptyBase) || this.incomingFailure !== undefined;
  }

  apply(line: Line): void {
    if (line.type === 'prepared') {
      ({ commands: this.commands, setupFailure: this.setupFailure, proposal: this.proposal } = line);
      ({ origins: this.origins = {}, empty: this.emptyBase = false } = line);
    } else if (line.type === 'baseline') this.adoptBaseline(line);
    else if (line.type === 'incoming-tested') this.incomingFailure = line.failure;
    // A review delivers nothing, so there is nothing to consent to.
    else if (line.type === 'under-review') this.goesOnUnprotected = true;
    else if (line.type === 'tried') this.baselines.trials.push(line);
    else if (line.type === 'leave-asked') this.baselines.wanted = line.commands;
    else if (line.type === 'seat-asked') this.baselines.wanted = undefined;
    else if (line.type === 'handed-off') this.proposal = line.proposal;
    else if (approvesPlan(line)) this.adoptPlan();
    else if (line.type === 'answered') this.answer(line);
  }

  private adoptPlan(): void {
    const { gate, approval } = this.planning.plan ?? {};
    if (approval?.inAdvance === false) {
      if (gate) this.adoptCommands(gate, approval.at);
      this.consentToNoProtection();
    } else if (gate && !sameCommands(gate, this.commands)) {
      // Nobody has read this plan, so it replaces no command that the gate already has.
      if (this.commands.test) this.proposal = { commands: gate, reason: "They are the Architect's, in the plan." };
      else this.commands = { ...gate, ...this.commands };
    }
  }

  private answer({ topic, decision, at }: Answered): void {
    const approved = decision === 'approve';
    const { wanted, allowedSetups } = this.baselines;
    if (topic.kind === 'setup' && approved) this.consentToNoProtection();
    if (topic.kind !== 'gate') return;
    if (topic.trial) return void (approved && wanted?.setup && allowedSetups.push(wanted.setup));
    if (approved && this.proposal) this.adoptCommands(this.proposal.commands, at);
    this.proposal = undefined;
  }

  /** A run has one baseline to show, so a mended one takes the place of the first, and of its warnings. */
  private adoptBaseline(run: BaseRun): void {
    const before = this.baselines.current;
    this.baselines.adopted.push(run);
    if (this.baselines.current !== run) return;
    for (const warning of before?.warnings ?? []) this.warnings.delete(warning);
    for (const warning of run.warnings ?? []) this.warnings.add(warning);
    if (protectsTests(run)) this.warnings.delete(NO_PROTECTION);
    if (protectsTests(run) && !run.partial && !this.incomingFailure) this.warnings.delete(SOME_PROTECTION);
  }

  private adoptCommands(commands: GateCommands, approvedAt: string): void {
    if (sameCommands(commands, this.commands)) return;
    this.commands = commands;
    this.approved = { commands, approvedAt };
    const trial = this.baselines.trialOf(commands);
    if (trial) this.adoptBaseline(trial);
  }

  private consentToNoProtection(): void {
    if (!this.needsConsent) return;
    if (this.lacksAWholeSide) this.goesOnUnprotected = true;
    else this.goesOnPartlyProtected = true;
    this.warnings.add(protectsTests(this.baselines.current) ? SOME_PROTECTION : NO_PROTECTION);
  }
}
