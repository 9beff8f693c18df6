// One run's surroundings: a journal in memory under the real journal activities, and seats and a gate that throw dice.
import { ApplicationFailure, CancelledFailure, TimeoutFailure } from '@temporalio/common';
import { recordActivities } from '../../activities/run/journal';
import { Config } from '../../domain/config';
import { formTeam, type Team } from '../../domain/models/team';
import { confirmedFindings } from '../../domain/review/outcome';
import { disputedAt, ruleOnFinding, ruleOnNote } from '../../domain/review/rules';
import type { Outcome, Turn } from '../../domain/run/assignment';
import { leavesCodeNothing } from '../../domain/run/inherit';
import type { RunEvent, Stamped } from '../../domain/run/journal';
import { recordOf, type RunRecord } from '../../domain/run/record';
import { owesBranch } from '../../domain/run/task-answer';
import { keyed, type KeyedEvent } from '../../infra/store/journal';
import { CancellationScope, pause } from './temporal';

export class Dice {
  constructor(private state: number) {}

  roll(): number {
    let bits = (this.state = (this.state + 0x6d2b79f5) | 0);
    bits = Math.imul(bits ^ (bits >>> 15), bits | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return ((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32;
  }

  chance = (odds: number): boolean => this.roll() < odds;
  pick = <T>(from: readonly T[]): T => from[Math.floor(this.roll() * from.length)]!;
}

/** What the activities were asked to do, and what was so at that moment. The rules are checked against this. */
export type Deed =
  | { did: 'turn'; turn: Turn; events: number; lab: string }
  | { did: 'submit'; turn: Turn; shown: string[] }
  | { did: 'gate'; commit: string; green: boolean }
  | { did: 'deliver'; commit: string }
  | { did: 'keep' | 'jump the queue' };

const SUBMITTED: Outcome = { kind: 'submitted' };
const COUNTS = { passed: 1, failed: 0, skipped: 0 };
const TEST = { id: 'old', name: 'old', status: 'passed' };

const LABS = ['a', 'b', 'c', 'd', 'e'];

/** The same labs in another order, which a new run would seat differently. */
function shuffledLabs(dice: Dice): Config {
  const order = LABS.map((lab) => ({ lab, at: dice.roll() })).sort((one, other) => one.at - other.at);
  const models = order.map(({ lab }) => [lab, { provider: 'local', model: lab, lab }]);
  return Config.parse({ providers: { local: { baseUrl: 'http://127.0.0.1:1' } }, models: Object.fromEntries(models) });
}

export class World {
  readonly events: Stamped[] = [];
  readonly deeds: Deed[] = [];
  readonly turns = new Map<string, { number: number; outcome?: Outcome; endedAt?: string }>();
  readonly activities: Record<string, (...args: any[]) => Promise<unknown>>;
  private readonly keys = new Set<string>();
  private readonly verdicts = new Map<string, 'green' | 'red' | 'excusable'>();
  private clock = 0;
  private placed = false;
  private wasGiven = false;

  private readonly config: Config;
  private team?: Team;

  /** `name` tells its commits from those of other runs, and a follow-up begins with `first`. */
  constructor(
    private readonly dice: Dice,
    private readonly name = '',
    first: RunEvent[] = [],
  ) {
    this.config = shuffledLabs(dice);
    this.note('start', ...first);
    const paused =
      (work: (...args: any[]) => unknown) =>
      async (...args: unknown[]) => (await pause(), work(...args));
    const store = {
      journal: {
        read: paused(() => [...this.events]),
        append: paused((_, events) => this.append(events)),
        check: async () => ({ events: this.events.length }),
        handOver: async () => undefined,
      },
      record: paused(() => this.record),
      runs: { get: async () => ({ host: 'host', configFile: __filename }) },
      notices: { due: async () => [] },
      places: { ask: paused(() => this.askForPlace()), leave: paused(() => void (this.placed = false)) },
      hosts: { get: async () => ({ id: 'host' }) },
      transcripts: { lastTurn: async (_, id: string) => this.turns.get(id) ?? { number: 1 } },
    };
    // Temporal runs an activity again when its result was lost.
    const atLeastOnce =
      (activity: (...args: any[]) => Promise<unknown>) =>
      async (...args: unknown[]) => {
        if (dice.chance(0.03)) await activity(...args);
        return activity(...args);
      };
    const onHost =
      (work: (key: string, ...args: any[]) => unknown) =>
      async ({ key }, ...args: unknown[]) => {
        if (!this.placed && key !== 'cancel' && !CancellationScope.current().consideredCancelled) {
          this.deeds.push({ did: 'jump the queue' });
        }
        if (dice.chance(0.01)) throw new TimeoutFailure('Lost', undefined, 'SCHEDULE_TO_START');
        if (dice.chance(0.01)) throw ApplicationFailure.nonRetryable('No money.', 'OverDay', 1);
        await this.mayFail();
        const value = await work.call(this, key, ...args);
        await this.mayFail();
        return { value, mark: { events: this.events.length } };
      };
    const { prepare, takeTurn, gate, deliver, keepUnfinished } = this;
    const [stopCommands, tryNewTests] = [() => undefined, () => undefined];
    const postReview = (key: string) => this.note(key, { type: 'posted', repeats: [] });
    const all = {
      ...recordActivities({ store, home: { id: 'host' }, env: {} } as any),
      ...Object.fromEntries(
        Object.entries({ stopCommands, tryNewTests, postReview, prepare, takeTurn, gate, deliver, keepUnfinished }).map(
          ([name, work]) => [name, onHost(work)],
        ),
      ),
    };
    this.activities = Object.fromEntries(Object.entries(all).map(([name, activity]) => [name, atLeastOnce(activity)]));
  }

  get record(): RunRecord {
    return recordOf(this.events);
  }

  private now(): string {
    return new Date(++this.clock).toISOString();
  }

  private append(events: KeyedEvent[]): KeyedEvent[] {
    const added = events.filter(({ key }) => !this.keys.has(key) && this.keys.add(key));
    this.events.push(...added.map(({ event }) => ({ ...JSON.parse(JSON.stringify(event)), at: this.now() })));
    return added;
  }

  private note(key: string, ...events: object[]): void {
    this.append(keyed(key, events as any));
  }

  /** Each wait has a reason of its own, since the same one again is a retry that the workflow never sees. */
  private askForPlace(): object {
    const isGiven = this.dice.chance(0.8);
    // A step that was sent off with the place may begin before the workflow hears of its loss. By the next ask it has.
    [this.placed, this.wasGiven] = [isGiven || (this.placed && this.wasGiven), isGiven];
    return isGiven ? { host: this.dice.pick(['host', 'other']) } : { waits: `Full at ${this.now()}.` };
  }

  private async mayFail(): Promise<void> {
    await pause();
    if (CancellationScope.current().consideredCancelled && this.dice.chance(0.7)) throw new CancelledFailure('Stopped');
    if (this.dice.chance(0.03))
      throw ApplicationFailure.nonRetryable('A fault.', this.dice.pick(['Error', 'UsageError']));
  }

  private prepare(key: string): object {
    const setupFailure = this.dice.chance(0.1) ? 'No registry.' : undefined;
    const prepared = { type: 'prepared', base: 'base', commands: { test: 'test' }, empty: true, setupFailure };
    const { lineage, review, work } = this.record;
    if (lineage?.merge && !work.merge) {
      const conflicts = this.dice.chance(0.4) ? ['a'] : [];
      const commit = `${conflicts.length > 0 ? 'marked' : 'merge'} of ${work.start}`;
      const reviewed = work.reviewed === work.start ? commit : 'base';
      this.note('merge', { type: 'merged', commit, conflicts, reviewed, incoming: lineage.merge.commit });
    }
    const handOff = { type: 'handed-off', commit: this.record.work.head, message: 'Merge.', answers: [] };
    const seated = { type: 'seated', sides: formTeam(this.config, {}, (lineage ?? review)?.sides).sides };
    this.note(`${key}.${this.clock}`, seated, prepared, ...(leavesCodeNothing(this.record) ? [handOff] : []));
    return { setupFailed: setupFailure !== undefined };
  }

  private gate(key: string, { stage, round, commit }): void {
    this.note(key, { type: 'phase', phase: 'gate', stage, round });
    const verdict =
      this.verdicts.get(commit) ?? this.dice.pick(['green', 'green', 'green', 'red', 'excusable'] as const);
    this.verdicts.set(commit, verdict);
    const test = { ...TEST, id: `old ${commit}`, why: 'It changed.' };
    const green = verdict === 'green' || this.record.gates.excuses.some(({ pattern }) => pattern === test.id);
    const red = { explanation: 'Red.', excusable: verdict === 'excusable' ? { tests: [test], diff: '' } : undefined };
    const gate = { stage, commit, green, reasons: [], tests: COUNTS, flaky: [] };
    const disputed = green ? disputedAt(commit, this.record.findings.all) : [];
    const returned = this.record.findings
      .having('fixed')
      .filter((one) => green && !one.criterion && one.commit !== commit && this.dice.chance(0.3))
      .map(({ id, severity, detail, commit: brokenAt }) => ({ id, severity, detail, commit, brokenAt }));
    const found = { disputed, returned, red: green ? undefined : red };
    this.deeds.push({ did: 'gate', commit, green });
    this.note(key, { type: 'gated', gate, observation: commit, excused: {}, ...found });
  }

  private deliver(key: string, commit: string): string {
    this.note(key, { type: 'phase', phase: 'deliver' });
    this.deeds.push({ did: 'deliver', commit });
    return 'branch';
  }

  private keepUnfinished(): object {
    this.deeds.push({ did: 'keep' });
    const { stages, work } = this.record;
    const written = this.dice.chance(0.5) ? `unfinished${this.name}` : work.head;
    return { branch: 'unfinished', commit: stages.current && written };
  }

  private async takeTurn(key: string, turn: Turn): Promise<Outcome | 'paused'> {
    const { assignment, number } = turn;
    const { stage, round } = assignment as any;
    const phase = { plan: 'plan', code: 'code', validate: 'validate' }[assignment.duty] ?? 'review';
    this.note(key, { type: 'phase', phase, stage, round: stage && round });
    const last = this.turns.get(assignment.id);
    if (last?.number === number && last.outcome) return last.outcome;

    this.team ??= formTeam(this.config, {}, this.record.sides);
    const lab = this.dice.pick(this.team.seats[assignment.seat]);
    this.deeds.push({ did: 'turn', turn, events: this.events.length, lab });
    this.turns.set(assignment.id, { number });
    // A seat knows only what was in the journal when its turn began.
    const { record } = this;
    await this.mayFail();
    if (this.record.questions.paused) return 'paused';
    const [outcome, ...events] = this.interruption(turn, record) ?? [SUBMITTED, this.form(turn, record)];
    if (outcome === SUBMITTED) {
      this.deeds.push({ did: 'submit', turn, shown: record.messages.all.map(({ text }) => text) });
    }
    this.note(key, ...events);
    this.turns.set(assignment.id, { number, outcome, endedAt: this.now() });
    return outcome;
  }

  private interruption({ assignment: { id, duty } }: Turn, record: RunRecord): [Outcome, ...object[]] | undefined {
    const { chance, pick } = this.dice;
    if (chance(0.03)) return [{ kind: 'parked', reason: 'No credit.' }];
    if (chance(0.06)) return [{ kind: 'limit', limit: duty === 'agent' ? 'money' : pick(['money', 'steps', 'stuck']) }];
    if ((duty === 'plan' || duty === 'code') && chance(0.08)) {
      return [{ kind: 'ask' }, { type: 'seat-asked', assignment: id, text: 'Which?' }];
    }
    if (duty === 'plan' && record.planning.meeting.length === 0 && chance(0.1)) {
      const decisions = [{ id: 'D1', question: 'Which?', options: ['A', 'B'].map((id) => ({ id, text: id })) }];
      return [
        { kind: 'delegate', agents: [] },
        { type: 'framed', decisions },
      ];
    }
    if (duty !== 'code' || !chance(0.1)) return undefined;
    const agents = ['left', 'right'];
    const tasks = agents.map((name) => ({ name, access: 'write', task: 'Help.' }));
    return [
      { kind: 'delegate', agents },
      { type: 'delegated', parent: id, snapshot: 'snapshot', agents: tasks },
    ];
  }

  /** The event of a form that the program would accept. */
  private form({ assignment }: Turn, record: RunRecord): object {
    const { chance, pick } = this.dice;
    const { findings, ledger, messages } = record;
    const { seat, stage, round, commit, agent, parent } = assignment as any;
    const answers = (...due: { id: string }[]) => due.map(({ id }) => ({ id, answer: 'Done.' }));
    const unique = `${this.clock}`;
    const mayAnswer = ['plan', 'code'].includes(assignment.duty) && !(assignment as any).solo && !owesBranch(record);
    if (mayAnswer && chance(record.taskAnswer.standing ? 0.8 : 0.08)) {
      return { type: 'task-answered', seat, text: `Answer ${unique}.`, replies: answers(...messages.unanswered) };
    }
    switch (assignment.duty) {
      case 'answer-check':
        return { type: 'answer-checked', concerns: chance(0.55) ? ['Hm.'] : [] };
      case 'plan': {
        const part = (n: number) => ({
          title: 'Part',
          goal: 'Do.',
          criteria: [{ id: `AC-${n}`, text: 'So.', tests: [] }],
        });
        const plan = {
          title: `Draft ${unique}.`,
          design: 'So.',
          stages: pick([[1], [1], [1, 2]]).map(part),
          excuse: [],
        };
        return { type: 'planned', plan, replies: answers(...messages.unanswered) };
      }
      case 'plan-check':
        return { type: 'plan-checked', concerns: chance(0.2) ? ['Hm.'] : [] };
      case 'opinion':
        return {
          type: 'voted',
          seat,
          round,
          votes: [{ decision: 'D1', option: chance(0.9) ? 'A' : 'B', reason: 'So.' }],
        };
      case 'agent':
        return { type: 'agent-finished', name: agent, parent, complete: true, report: 'Done.' };
      case 'code': {
        const changes = chance(0.75) || record.work.head.startsWith('marked');
        return {
          type: 'handed-off',
          commit: changes ? `commit${unique}${this.name}` : record.work.head,
          message: 'Work.',
          lines: record.kind === 'quick' && changes ? pick([3, 3, 500]) : record.quick.lines,
          answers: answers(...findings.having('confirmed'), ...ledger.having('open'), ...messages.unanswered),
          newPackages: [],
          proposal: chance(0.05) ? { commands: { test: 'test' }, reason: 'Better.' } : undefined,
        };
      }
      case 'break': {
        const fixed = findings.having('answered').filter(() => chance(0.7));
        const found = {
          id: `F${findings.all.length + 1}`,
          title: 'A bug',
          place: 'a',
          detail: 'Wrong.',
          severity: 'major',
        };
        const raised = [
          ...findings.having('answered').filter((one) => !fixed.includes(one)),
          ...(chance(0.3) ? [found] : []),
        ];
        return { type: 'broke', fixed: fixed.map(({ id }) => id), findings: raised.map((one) => ({ ...one, commit })) };
      }
      case 'doubt': {
        const ruling = ({ id }) => ({
          id,
          confirmed: chance(0.7),
          severity: pick(['major', 'major', 'minor']),
          reason: 'So.',
        });
        const rulings = findings
          .having('open')
          .map((one) => ruleOnFinding(one, ruling(one) as any, { predatesWords: findings.predateWords.has(one.id) }));
        return { type: 'ruled', rulings };
      }
      case 'fix-plan':
        return {
          type: 'fixes-planned',
          fixes: (record.review ? confirmedFindings(findings.all) : findings.having('confirmed')).map(({ id }) => ({
            id,
            fix: 'Mend it.',
          })),
        };
      case 'curate': {
        const repeats = ledger.notes.length > 0 && chance(0.5) ? { id: 'N1', certain: chance(0.3) } : undefined;
        const note = { id: `N${ledger.notes.length + 1}`, stage, title: 'A note', detail: 'Look.', repeats };
        const rulings = ledger
          .having('answered')
          .map((one) => ruleOnNote(one, { id: one.id, accepted: chance(0.6), reason: 'So.' }));
        return { type: 'curated', notes: chance(0.25) ? [note] : [], rulings };
      }
      case 'wrong-version': {
        const untried = [...record.stages.validations.values()].filter((one) => one.untried);
        let count = findings.all.length;
        const versions = untried.map(({ id }) => ({
          id,
          wrong: { caughtBy: [], finding: chance(0.4) ? `F${++count}` : undefined },
        }));
        const found = { title: 'It passes', place: 'a', detail: 'Weak.', severity: 'major', commit };
        const raised = versions.flatMap(({ id, wrong }) =>
          wrong.finding ? { ...found, id: wrong.finding, criterion: id } : [],
        );
        return { type: 'wrong-versions', versions, findings: raised };
      }
      case 'validate': {
        const claim = ({ id }) => ({
          id,
          evidence: [],
          ...(chance(0.15) ? { missing: 'Not so.' } : { untried: chance(0.4) }),
        });
        return { type: 'validated', commit, criteria: record.planning.criteriaOf(stage).map(claim), tests: [] };
      }
    }
  }
}
