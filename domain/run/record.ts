import { Baselines, protectsTests, type BaseRun } from '../gate/baselines';
import { excusesIn } from '../gate/excuses';
import type { GateCommands, GateView } from '../gate/gate';
import { sameCommands, type Origins } from '../gate/origins';
import type { Checkpoint, Shown } from '../gate/protection';
import { testsMatching } from '../gate/tests';
import type { Sides } from '../models/sides';
import { Messages } from '../questions/messages';
import type { Answer, Topic } from '../questions/questions';
import { Findings } from '../review/findings';
import { Ledger } from '../review/ledger';
import { Readings } from '../review/readings';
import type { AgentTask, HandOff, Red, Stamped, Validation } from './journal';
import { castVotes } from './meeting';
import type { Criterion, Plan } from './plan';
import type { DecisionView, Excuse, Phase, PlanView, Question, Receipt } from './run-view';

type EventOf<Type extends Stamped['type']> = Extract<Stamped, { type: Type }>;

const NO_PROTECTION = 'No test passed on the base commit, so none of its tests is protected. The person said to go on.';

export interface Agent extends AgentTask {
  parent: string;
  stage?: number;
  snapshot: string;
  result?: { complete: boolean; report: string; commit?: string };
}

/** All that is known of a run, read from its journal. Briefs, questions and every client's view are made from it. */
export class RunRecord {
  phase: Phase = 'prepare';
  stage?: number;
  round?: number;
  end?: EventOf<'ended'>;
  sides?: Sides;
  readonly warnings = new Set<string>();

  base?: string;
  commands: GateCommands = {};
  /** Where the commands that the run started with came from. */
  origins: Origins = {};
  /** Those that a person adopted in this run. */
  approvedCommands?: { commands: GateCommands; approvedAt: string };
  setupFailure?: string;
  emptyBase = false;
  readonly baselines = new Baselines();

  meeting: DecisionView[] = [];
  /** The Architect's latest plan, the Curator's concerns with it, and the last plan that the person was shown. */
  draft?: { plan: Plan; answers?: string; concerns: string[]; earlierConcerns: string[] };
  plan?: PlanView;

  open?: { topic: Topic; question: Question };
  readonly signals: Receipt[] = [];
  readonly messages = new Messages();
  readonly seatQuestions = new Map<string, string>();
  readonly allowed = { usd: 0, tokens: 0, unpriced: [] as string[] };

  /** Those of the latest delegation, until Code hands off. */
  agents: Agent[] = [];
  readonly allAgents: Agent[] = [];
  readonly handOffs: (HandOff & { stage?: number })[] = [];
  proposal?: HandOff['proposal'];
  readonly gates: GateView[] = [];
  lastGate?: { commit: string; observation: string; red?: Red };
  readonly excuses: Excuse[] = [];
  /** Of those, the plan's patterns, which speak of the base commit's tests, and by test id what questions showed. */
  readonly planExcuses: string[] = [];
  readonly shownExcuses = new Map<string, Shown>();
  readonly checkpoints: Checkpoint[] = [];
  /** How often the person has answered a run that had stopped, and so may have mended something. */
  interventions = 0;

  readonly readings = new Readings();
  readonly findings = new Findings();
  readonly ledger = new Ledger();
  readonly validations = new Map<string, Validation>();
  /** Ids of criteria that the latest validation found missing. */
  missing: string[] = [];
  readonly passedStages = new Map<number, string>();
  readonly rounds = new Map<number, number>();

  private goesOnUnprotected = false;

  constructor(events: readonly Stamped[]) {
    for (const event of events) this.apply(event);
  }

  /** The latest commit that Code handed off, or the base. */
  get head(): string | undefined {
    return this.handOffs.at(-1)?.commit ?? this.base;
  }

  /** No test is protected, and no person has said to go on so. A repository with no files has none to lose. */
  get needsConsent(): boolean {
    return !protectsTests(this.baselines.current) && !this.emptyBase && !this.goesOnUnprotected;
  }

  get excusePatterns(): string[] {
    return this.excuses.map(({ pattern }) => pattern);
  }

  /** What the Validator must prove for a stage: its own criteria, and for the last stage all of them. */
  criteriaOf(stage: number): Criterion[] {
    const stages = this.plan?.stages ?? [];
    return (stage === stages.length ? stages : stages.slice(stage - 1, stage)).flatMap(({ criteria }) => criteria);
  }

  private apply(event: Stamped): void {
    switch (event.type) {
      case 'phase':
        ({ phase: this.phase, stage: this.stage = this.stage, round: this.round = this.round } = event);
        if (event.stage && event.round) this.rounds.set(event.stage, event.round);
        break;
      case 'seated':
        this.sides = event.sides;
        break;
      case 'warned':
        for (const warning of event.warnings) this.warnings.add(warning);
        break;
      case 'prepared':
        ({ base: this.base, commands: this.commands, setupFailure: this.setupFailure } = event);
        ({ origins: this.origins = {}, empty: this.emptyBase = false } = event);
        break;
      case 'baseline':
        this.adoptBaseline(event);
        break;
      case 'tried':
        this.baselines.trials.push(event);
        break;
      case 'leave-asked':
        this.baselines.wanted = event.commands;
        break;
      case 'framed':
        this.meeting = event.decisions.map((decision) => ({
          ...structuredClone(decision),
          votes: [],
          debateRounds: 0,
        }));
        break;
      case 'voted':
        castVotes(this.meeting, event.seat, event.round, event.votes);
        break;
      case 'planned':
        this.draft = { ...event, concerns: [], earlierConcerns: this.draft?.concerns ?? [] };
        this.messages.answer(event.replies ?? [], { seat: 'architect' });
        break;
      case 'plan-checked':
        if (this.draft) this.draft.concerns = event.concerns;
        break;
      case 'approved-in-advance':
        this.showPlan(event.markdown, (this.plan?.revision ?? 0) + 1);
        this.approvePlan({ by: event.by, inAdvance: true, at: event.at });
        break;
      case 'asked':
        this.open = { topic: event.topic, question: { ...event.question, openedAt: event.at } };
        if (event.topic.kind === 'plan') this.showPlan(event.question.body, event.topic.revision);
        break;
      case 'signalled': {
        const { outcome, text, sender } = event.receipt;
        this.signals.push({ ...event.receipt, at: event.at });
        if (outcome === 'noted' && text) this.hear({ about: 'A note', text, by: sender }, { needsAnswer: true });
        break;
      }
      case 'answered':
        this.answer(event.answer, event.at);
        break;
      case 'seat-asked':
        this.seatQuestions.set(event.assignment, event.text);
        this.baselines.wanted = undefined;
        break;
      case 'delegated':
        this.agents = event.agents.map((task) => ({
          ...task,
          parent: event.parent,
          stage: this.stage,
          snapshot: event.snapshot,
        }));
        this.allAgents.push(...this.agents);
        break;
      case 'agent-finished': {
        const agent = this.agents.find(({ name, parent }) => name === event.name && parent === event.parent);
        if (agent) agent.result = event;
        break;
      }
      case 'handed-off':
        this.messages.answer(event.answers, {
          seat: 'code',
          ...(event.commit !== this.head && { commit: event.commit }),
        });
        this.handOffs.push({ ...event, stage: this.stage });
        this.proposal = event.proposal;
        this.agents = [];
        for (const { id, answer } of event.answers) {
          this.ledger.answer(id, answer);
          this.findings.answer(id, answer);
        }
        break;
      case 'gated':
        this.gated(event);
        break;
      case 'read':
        this.readings.add(event);
        break;
      case 'broke':
        for (const id of event.fixed) this.findings.fixed(id);
        if (event.fixed.length > 0) this.protectReviewed();
        for (const finding of event.findings) this.findings.raise(finding);
        break;
      case 'ruled':
        for (const ruling of event.rulings) this.findings.rule(ruling);
        break;
      case 'fixes-planned':
        for (const { id, fix } of event.fixes) this.findings.plan(id, fix);
        break;
      case 'curated':
        for (const { id, accepted, reason } of event.rulings) this.ledger.rule(id, accepted, reason);
        for (const note of event.notes) this.ledger.raise(note);
        break;
      case 'validated':
        for (const validation of event.criteria) this.validations.set(validation.id, validation);
        this.missing = event.criteria.filter(({ missing }) => missing).map(({ id }) => id);
        this.protectReviewed();
        break;
      case 'stage-passed':
        this.passedStages.set(event.stage, event.commit);
        this.missing = [];
        break;
      case 'ended':
        this.end = event;
        this.open = undefined;
        break;
    }
  }

  /**
   * A commit has passed its review when it reaches the Validator, and a fix when the Breaker finds it good. Until then
   * Code may change its own new tests, which a finding often shows to be wrong.
   */
  private protectReviewed(): void {
    if (!this.lastGate) return;
    const { commit, observation } = this.lastGate;
    const last = this.checkpoints.at(-1);
    if (last?.observation !== observation || last.excused) this.checkpoints.push({ commit, observation });
  }

  /** A run has one baseline to show, so a mended one takes the place of the first, and of its warnings. */
  private adoptBaseline(run: BaseRun): void {
    const before = this.baselines.current;
    this.baselines.adopted.push(run);
    if (this.baselines.current !== run) return;
    for (const warning of before?.warnings ?? []) this.warnings.delete(warning);
    for (const warning of run.warnings ?? []) this.warnings.add(warning);
    if (protectsTests(run)) this.warnings.delete(NO_PROTECTION);
    this.gates.splice(0, before ? 1 : 0, run.gate);
  }

  private adoptCommands(commands: GateCommands, approvedAt: string): void {
    if (sameCommands(commands, this.commands)) return;
    this.commands = commands;
    this.approvedCommands = { commands, approvedAt };
    const trial = this.baselines.trialOf(commands);
    if (trial) this.adoptBaseline(trial);
  }

  private consentToNoProtection(): void {
    if (!this.needsConsent) return;
    this.goesOnUnprotected = true;
    this.warnings.add(NO_PROTECTION);
  }

  private showPlan(markdown: string, revision: number): void {
    if (this.draft) this.plan = { ...this.draft.plan, revision, markdown };
  }

  private approvePlan(approval: NonNullable<PlanView['approval']>): void {
    if (!this.plan) return;
    this.plan.approval = approval;
    const { gate } = this.plan;
    if (approval.inAdvance) {
      // Nobody has read this plan, so it excuses no test, and replaces no command that the gate already has.
      if (!gate || sameCommands(gate, this.commands)) return;
      if (this.commands.test) this.proposal = { commands: gate, reason: "They are the Architect's, in the plan." };
      else this.commands = { ...gate, ...this.commands };
      return;
    }
    if (gate) this.adoptCommands(gate, approval.at);
    this.consentToNoProtection();
    for (const { tests, reason } of this.plan.excuse) this.excuse([tests], reason, approval.by);
    this.excuse(this.baselines.current?.failing ?? [], 'It already failed on the base commit.', approval.by);
    for (const { pattern } of this.excuses) this.planExcuses.push(pattern);
  }

  private answer(answer: Answer, at: string): void {
    if (this.open?.question.id !== answer.question) return;
    const { topic, question } = this.open;
    const { decision, by, text } = answer;
    const approved = decision === 'approve';
    this.open = undefined;
    if (text)
      this.hear({ about: this.about(topic, question), text, by }, { needsAnswer: this.needsAnswer(topic, answer) });

    if (topic.kind === 'plan' && approved) this.approvePlan({ by, inAdvance: false, at });
    if (topic.kind === 'setup' && approved) this.consentToNoProtection();
    if (topic.kind === 'notes') this.ledger.settleHeld(answer);
    if (topic.kind === 'tests' && (approved || decision === 'excuse')) this.excuseShown(answer);
    if (['setup', 'parked', 'limit', 'seat'].includes(topic.kind)) this.interventions++;
    if (topic.kind === 'gate' && topic.trial) {
      const { wanted, allowedSetups } = this.baselines;
      if (approved && wanted?.setup) allowedSetups.push(wanted.setup);
    } else if (topic.kind === 'gate') {
      if (approved && this.proposal) this.adoptCommands(this.proposal.commands, at);
      this.proposal = undefined;
    }
    if (topic.kind === 'limit' && topic.limit === 'money' && approved) Object.assign(this.allowed, topic.raiseTo);
    if (topic.kind === 'limit' && topic.limit === 'review' && decision === 'accept') {
      this.findings.acceptConfirmed();
      this.ledger.dropOpen();
    }
    if (topic.kind === 'limit' && topic.limit === 'criteria' && decision === 'accept') {
      this.warnings.add(`${by} let stage ${this.stage} pass without evidence for ${this.missing.join(', ')}.`);
    }
  }

  /** Not where Code or the Architect was itself waiting for the words, and begins its next turn with them. */
  private needsAnswer(topic: Topic, { decision, items = [] }: Answer): boolean {
    // An excuse is for the program, unless it holds other words too.
    if (decision === 'excuse') return excusesIn(items, this.lastGate?.red?.excusable?.tests ?? []).length === 0;
    return topic.kind === 'limit' ? topic.limit !== 'gate' : !['plan', 'seat', 'tests'].includes(topic.kind);
  }

  /** Words come with the latest signal, whose receipt then names them. */
  private hear(...words: Parameters<Messages['add']>): void {
    const id = this.messages.add(...words);
    const receipt = this.signals.at(-1);
    if (id && receipt) receipt.message = id;
  }

  private about(topic: Topic, { title }: Question): string {
    if (topic.kind === 'plan') return `An amendment to version ${topic.revision} of the plan`;
    return `In answer to "${topic.kind === 'seat' ? this.seatQuestions.get(topic.assignment) : title}"`;
  }

  private excuse(patterns: string[], reason: string, by: string): void {
    for (const pattern of patterns) this.excuses.push({ pattern, reason, by, tests: [] });
  }

  private excuseShown({ question, items, by }: Answer): void {
    const { commit = '', red } = this.lastGate ?? {};
    const listed = red?.excusable?.tests ?? [];
    const patterns = items && excusesIn(items, listed);
    this.excuse(patterns ?? listed.map(({ id }) => id), `Excused in answer to question ${question}.`, by);
    const covered = patterns ? [...testsMatching(patterns, listed).values()].flat() : listed;
    for (const { id, why } of covered) this.shownExcuses.set(id, { commit, why });
  }

  private gated({ gate, observation, red, excused, returned = [] }: EventOf<'gated'>): void {
    // The same observation, judged again after an excuse, is still one run of the gate.
    if (this.lastGate?.observation === observation) this.gates.pop();
    this.gates.push(gate);
    this.lastGate = { commit: gate.commit, observation, red };
    if (gate.green) this.findings.reopenUnchanged(gate.commit);
    for (const finding of returned) this.findings.raise(finding);
    // On a red commit, a change that only the plan excuses may yet be taken back.
    const settled = [...new Set(Object.values(excused).flat())].filter(
      (id) => gate.green || this.shownExcuses.get(id)?.commit === gate.commit,
    );
    if (settled.length > 0) this.checkpoints.push({ commit: gate.commit, observation, excused: settled });
    for (const excuse of this.excuses) {
      const tests = Object.hasOwn(excused, excuse.pattern) ? excused[excuse.pattern] : [];
      excuse.tests = [...new Set([...excuse.tests, ...(tests ?? [])])];
    }
  }
}
