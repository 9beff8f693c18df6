// The real workflow, with signals, faults, cancels and new executions at any point. PROPERTY_SEEDS=7,8 runs just those.
import { Config } from '../../domain/config';
import type { Question } from '../../domain/questions/questions';
import type { RunInput, SignalName, SignalPayload } from '../../domain/questions/signals';
import type { Stamped } from '../../domain/run/journal';
import { septet } from '../../workflows';
import { ContinueAsNew, Execution } from './temporal';
import { type Deed, Dice, World } from './world';

const mockConfig = Config.parse({ limits: { gateAttempts: 2, reviewRounds: 2 } });
jest.mock('@temporalio/workflow', () => jest.requireActual('./temporal'));
jest.mock('../../infra/config', () => ({ loadConfig: () => mockConfig }));

const SEEDS = process.env.PROPERTY_SEEDS?.split(',').map(Number) ?? Array.from({ length: 150 }, (_, at) => at + 1);
const MAX_MOVES = 50_000;

type Sent = SignalPayload & { signal: SignalName; words?: true };

interface Played {
  world: World;
  input: RunInput;
  sent: Sent[];
  cancelled: boolean;
  executions: number;
}

async function play(seed: number): Promise<Played> {
  const dice = new Dice(seed);
  const { chance, pick } = dice;
  const world = new World(dice);
  const input: RunInput = {
    ...{ runId: 'run', title: 'A task', host: 'host' },
    ...pick([{}, {}, { approvedBy: 'me' }, { approvedBy: 'me' }, { solo: true }]),
    historyLimit: pick([1, 1, 60, 1000]),
  };
  const odds = { words: pick([0, 0.002, 0.01]), cancel: pick([0, 0, 0, 0.003]), restart: pick([0, 0.01]) };
  const played: Played = { world, input, sent: [], cancelled: false, executions: 0 };
  const { sent } = played;

  let execution!: Execution;
  const start = (given: RunInput) => {
    execution = new Execution(`execution${++played.executions}`, world.activities);
    execution.start(() => septet(given));
  };
  const send = ({ signal, words, ...payload }: Sent) => {
    const key = `key${sent.length}`;
    sent.push({ ...payload, signal, words, key });
    execution.handlers.get(signal)!({ ...payload, key, sender: 'me' });
  };
  const saying = (signal: SignalName, extra: SignalPayload = {}): Sent => ({
    ...{ signal, text: `Words ${sent.length}.`, words: true },
    ...extra,
  });
  const answersTo = ({ id: question, kind, actions }: Question): Sent[] => [
    ...(Object.keys(actions) as SignalName[]).flatMap((signal) => [
      ...(signal === 'reply' ? [] : Array(3).fill({ signal, question })),
      saying(signal, { question }),
    ]),
    ...(kind === 'notes' ? [{ signal: 'reply', question, text: 'drop' }] : []),
    ...(actions.reply?.includes('"accept"') ? Array(3).fill({ signal: 'reply', question, text: 'accept' }) : []),
  ];
  const stray = (): Sent =>
    pick([saying('reply'), saying('reply', { note: true }), saying('approve'), { signal: 'approve', question: 'q1' }]);

  start(input);
  for (let moves = 0; moves < MAX_MOVES; moves++) {
    await execution.settle();
    const { ended, ready } = execution;
    const last = world.events.findLast(({ type }) => type !== 'signalled');
    // The moments around a verdict or a question are few among all, and are where words get lost.
    const isCritical = ['planned', 'plan-checked', 'gated', 'validated', 'stage-passed'].includes(last?.type ?? '');
    const allTaken = () => world.events.filter(({ type }) => type === 'signalled').length === sent.length;
    if (ended?.error instanceof ContinueAsNew) start(ended.error.input as RunInput);
    else if (ended && !world.record.end) throw ended.error;
    else if (ended) return played;
    else if (sent.length < 25 && chance(odds.words * (isCritical ? 4 : 1))) send(stray());
    else if (!played.cancelled && chance(odds.cancel)) {
      played.cancelled = true;
      execution.root.cancel();
    } else if (chance(odds.restart) && allTaken()) {
      // As after an upgrade, or a workflow that was terminated.
      start({ ...input, previous: execution.runId, cancel: played.cancelled });
    } else if (ready.length > 0 && chance(0.98)) ready.splice(Math.floor(dice.roll() * ready.length), 1)[0]!();
    else {
      const question = world.record.questions.open?.question;
      if (question && !played.cancelled) send(pick(answersTo(question)));
      else if (ready.length === 0) throw new Error('The run waits, and asks nothing.');
    }
  }
  throw new Error('The run does not end.');
}

const eventsOf = <Type extends Stamped['type']>(events: Stamped[], type: Type) =>
  events.filter((event): event is Extract<Stamped, { type: Type }> => event.type === type);
const deedsOf = <Did extends Deed['did']>(deeds: Deed[], did: Did) =>
  deeds.filter((deed): deed is Extract<Deed, { did: Did }> => deed.did === did);
const isDelivered = ({ world }: Played) => world.record.end!.status === 'delivered';

const RULES: Record<string, (played: Played) => void> = {
  '1. Only a green commit is judged or delivered'({ world: { deeds, record } }) {
    let green: string | undefined;
    for (const deed of deeds) {
      if (deed.did === 'submit' && deed.turn.assignment.duty === 'code') green = undefined;
      if (deed.did === 'gate') green = deed.green ? deed.commit : undefined;
      if (deed.did === 'turn' && 'commit' in deed.turn.assignment) expect(deed.turn.assignment.commit).toBe(green);
      if (deed.did === 'deliver') expect([deed.commit, record.work.head]).toEqual([green, green]);
    }
  },

  // Which models may take a seat is the gateway's part of this rule. The workflow's part is the seats.
  '2. Other seats judge all that is approved or delivered'({ world: { deeds, events }, input }) {
    const submitted = deedsOf(deeds, 'submit').map(({ turn }) => turn.assignment);
    const seatsAt = (duty: string) => [
      ...new Set(submitted.filter((one) => one.duty === duty).map(({ seat }) => seat)),
    ];
    const seats = ['plan', 'code', 'break', 'doubt', 'fix-plan', 'curate', 'validate'].flatMap(seatsAt);
    expect(seats).toEqual([...new Set(seats)]);
    expect(seatsAt('plan-check')).not.toContain('architect');

    const planning = events.flatMap((event) =>
      event.type === 'asked'
        ? event.topic.kind === 'plan'
          ? 'shown'
          : []
        : event.type.replace('approved-in-advance', 'shown'),
    );
    expect(planning.filter((type) => /^(plan|shown)/.test(type)).join()).not.toContain('planned,shown');
    for (const { commit } of input.solo ? [] : eventsOf(events, 'stage-passed')) {
      const judges = submitted.filter((one) => 'commit' in one && one.commit === commit).map(({ seat }) => seat);
      expect(judges).toEqual(expect.arrayContaining(['breaker', 'curator', 'validator']));
    }
  },

  '3. Nothing is built but the plan that a person approved'({ world: { deeds, events, record }, input, sent }) {
    const first = deedsOf(deeds, 'turn').find(
      ({ turn }) => turn.assignment.seat === 'code' && 'stage' in turn.assignment,
    );
    if (!first || input.solo) return;
    const before = events.slice(0, first.events);
    const approved = eventsOf(before, 'asked')
      .filter(({ topic }) => topic.kind === 'plan')
      .filter(({ question }) =>
        sent.some((one) => one.signal === 'approve' && !one.words && one.question === question.id),
      )
      .map(({ question }) => question.body);
    if (input.approvedBy) approved.push(...eventsOf(before, 'approved-in-advance').map(({ markdown }) => markdown));
    const { title } = eventsOf(events, 'planned').at(-1)!.plan;
    expect([approved.at(-1), record.planning.plan!.title]).toEqual([expect.stringContaining(title), title]);
  },

  '4. No word, finding or note is dropped'(played) {
    const { deeds, record, events } = played.world;
    expect(record.questions.signals.map(({ key }) => key)).toEqual(played.sent.map(({ key }) => key));
    if (!isDelivered(played)) return;

    const actors = deedsOf(deeds, 'submit').filter(({ turn }) => ['plan', 'code'].includes(turn.assignment.duty));
    const heard = actors.flatMap(({ shown }) => shown);
    for (const { words, text, key, question } of played.sent) {
      const { late, outcome } = record.questions.signals.find((receipt) => receipt.key === key)!;
      // The sender was told: that its question had closed, or that the run was complete.
      if (words && !late && !(question && outcome === 'ignored')) expect(heard).toContain(text);
    }
    const lastPass = events.findLastIndex(({ type }) => type === 'stage-passed');
    expect(eventsOf(events.slice(0, lastPass), 'signalled').filter(({ receipt }) => receipt.late)).toEqual([]);
    expect(record.messages.unanswered).toEqual([]);
    // Words that came before the plan was put to the person are in that plan.
    const shownAt = events.findIndex((event) => event.type === 'asked' && event.topic.kind === 'plan');
    const checkedAt = events.slice(0, Math.max(shownAt, 0)).findLastIndex(({ type }) => type === 'plan-checked');
    const early = eventsOf(events.slice(0, Math.max(checkedAt, 0)), 'signalled').map(({ receipt }) => receipt.text);
    for (const { text, answer } of record.messages.numbered)
      if (early.includes(text)) expect(answer!.seat).toBe('architect');

    for (const { status } of record.findings.all)
      expect(['fixed', 'refuted', 'reported', 'accepted']).toContain(status);
    for (const { status } of record.ledger.notes) expect(['accepted', 'merged', 'dropped']).toContain(status);
    const wereAccepted = played.sent.some(({ text }) => text === 'accept');
    if (!wereAccepted) expect([...record.stages.validations.values()].filter(({ missing }) => missing)).toEqual([]);
  },

  '5. No finished work is lost, or done again'(played) {
    const { deeds, events, record, turns } = played.world;
    const { status, branch, failure } = record.end!;
    expect(played.cancelled ? ['cancelled', 'delivered'] : ['delivered']).toContain(status);
    if (!failure) expect(branch).toBe(status === 'delivered' ? 'branch' : 'unfinished');
    if (isDelivered(played)) expect([...turns].filter(([, { outcome }]) => outcome?.kind !== 'submitted')).toEqual([]);

    const once = (things: unknown[]) => expect(things).toEqual([...new Set(things)]);
    once(eventsOf(events, 'stage-passed').map(({ stage }) => stage));
    const submitted = deedsOf(deeds, 'submit').map(({ turn }) => turn);
    // Only a trigger brings a seat back to an assignment that it has finished.
    once(submitted.filter(({ trigger }) => !trigger).map(({ assignment }) => assignment.id));
    once(submitted.flatMap(({ assignment: one }) => (one.duty === 'validate' ? `${one.stage} ${one.commit}` : [])));
    const passedAt = (stage: number) =>
      events.findIndex((event) => event.type === 'stage-passed' && event.stage === stage);
    for (const { turn, events: at } of deedsOf(deeds, 'turn')) {
      if ('stage' in turn.assignment && passedAt(turn.assignment.stage) >= 0) {
        expect(at).toBeLessThanOrEqual(passedAt(turn.assignment.stage));
      }
    }
  },
};

const runs = new Map<number, Played>();
const withSeed = (seed: number, error: any) => Object.assign(error, { message: `Seed ${seed}: ${error.message}` });

beforeAll(async () => {
  for (const seed of SEEDS) runs.set(seed, await play(seed).catch((error) => Promise.reject(withSeed(seed, error))));
});

test.each(Object.keys(RULES))('%s', (rule) => {
  for (const [seed, played] of runs) {
    try {
      RULES[rule]!(played);
    } catch (error) {
      throw withSeed(seed, error);
    }
  }
});

test('the runs meet every kind of question, and of bad timing', () => {
  if (process.env.PROPERTY_SEEDS) return;
  const met = [...runs.values()].flatMap(({ world: { deeds, events, record }, input, executions }) => [
    ...eventsOf(events, 'asked').map(({ topic }) => ('limit' in topic ? `${topic.limit} limit` : topic.kind)),
    ...record.messages.numbered.map(({ answer }) => `${input.solo ? 'solo ' : ''}answer from ${answer?.seat}`),
    record.questions.signals.some(({ late }) => late) && 'late words',
    ...deedsOf(deeds, 'submit').map(({ turn }) => `${turn.assignment.duty} ${turn.trigger}`),
    executions > 10 && 'many executions',
    record.end!.status,
  ]);
  expect([...new Set(met)]).toEqual(
    expect.arrayContaining([
      ...['plan', 'setup', 'tests', 'gate', 'notes', 'seat', 'parked'],
      ...['steps', 'stuck', 'money', 'gate', 'review', 'criteria'].map((limit) => `${limit} limit`),
      ...['answer from architect', 'answer from code', 'solo answer from code', 'late words'],
      ...['code told', 'many executions', 'delivered', 'cancelled'],
    ]),
  );
});
