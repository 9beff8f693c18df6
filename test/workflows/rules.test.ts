// The real workflow, with signals, faults, cancels and new executions at any point. PROPERTY_SEEDS=7,8 runs just those.
import { Config } from '../../domain/config';
import type { Stamped } from '../../domain/run/journal';
import type { RunRecord } from '../../domain/run/record';
import { type Played, playLine } from './play';
import type { Deed } from './world';

const mockConfig = Config.parse({ limits: { gateAttempts: 2, reviewRounds: 2 } });
jest.mock('@temporalio/workflow', () => jest.requireActual('./temporal'));
jest.mock('../../infra/config', () => ({ loadConfig: () => mockConfig }));

const SEEDS = process.env.PROPERTY_SEEDS?.split(',').map(Number) ?? Array.from({ length: 190 }, (_, at) => at + 1);

const eventsOf = <Type extends Stamped['type']>(events: Stamped[], type: Type) =>
  events.filter((event): event is Extract<Stamped, { type: Type }> => event.type === type);
const deedsOf = <Did extends Deed['did']>(deeds: Deed[], did: Did) =>
  deeds.filter((deed): deed is Extract<Deed, { did: Did }> => deed.did === did);
const isDelivered = ({ world }: Played) => world.record.end!.status === 'delivered';
const isAnswered = ({ world }: Played) => world.record.end!.status === 'answered';
const approves = ({ world: { events } }: Played, kind: string) => {
  const ids = eventsOf(events, 'answered').flatMap(({ answer }) =>
    answer.decision === 'approve' ? answer.question : [],
  );
  return eventsOf(events, 'asked').filter(({ topic, question }) => topic.kind === kind && ids.includes(question.id));
};

const RULES: Record<string, (played: Played) => void> = {
  '1 and 3. A review judges its one commit after the gate, and builds nothing'({ world: { deeds, record } }) {
    if (!record.review) return;
    const gatedAt = deeds.findIndex(({ did }) => did === 'gate');
    for (const deed of deedsOf(deeds, 'turn')) {
      expect(['breaker', 'skeptic', 'reviewer', 'curator']).toContain(deed.turn.assignment.seat);
      expect([deed.turn.assignment, deeds.slice(0, deeds.indexOf(deed))[gatedAt]]).toMatchObject([
        { commit: 'theirs' },
        { commit: 'theirs' },
      ]);
    }
    expect([deedsOf(deeds, 'deliver'), record.work.handOffs]).toEqual([[], []]);
  },

  '4. A review ends with every finding ruled on, a fix for each that stands, and all of it posted'({ world }) {
    const { review, end, findings } = world.record;
    if (end!.status !== 'reviewed') return;
    for (const { status, fix } of findings.all)
      expect([status, fix]).toEqual(
        status === 'refuted' ? [status, undefined] : [expect.stringMatching(/confirmed|reported/), 'Mend it.'],
      );
    const types = world.events.map(({ type }) => type).filter((type) => /^(broke|curated|posted)$/.test(type));
    expect(types.includes('curated')).toBe(review!.described);
    expect(types.filter((type) => type !== 'curated')).toEqual(review!.pull!.post ? ['broke', 'posted'] : ['broke']);
    if (review!.posted)
      expect(world.events.findLast(({ type }) => !/^(signalled|asked|answered|ended)$/.test(type))!.type).toBe(
        'posted',
      );
  },

  '1. Only a green commit is judged or delivered'({ world: { deeds, record } }) {
    if (record.review) return;
    if (record.end!.status === 'delivered') expect(record.end!.commit).not.toMatch(/^marked/);
    let green: string | undefined;
    for (const deed of deeds) {
      if (deed.did === 'submit' && deed.turn.assignment.duty === 'code') green = undefined;
      if (deed.did === 'gate') green = deed.green ? deed.commit : undefined;
      if (deed.did === 'turn' && 'commit' in deed.turn.assignment) expect(deed.turn.assignment.commit).toBe(green);
      if (deed.did === 'deliver') expect([deed.commit, record.work.head]).toEqual([green, green]);
    }
  },

  '2. No lab judges work of its own, in this run or an earlier one'(played) {
    const turns = [...played.earlier, played].flatMap(({ world }) => deedsOf(world.deeds, 'turn'));
    const labsAt = (...duties: string[]) =>
      turns.filter(({ turn }) => duties.includes(turn.assignment.duty)).map(({ lab }) => lab);
    const wrote = [
      ...labsAt('code', 'agent'),
      ...((played.earlier[0] ?? played).world.record.review?.sides!.authors ?? []),
    ];
    expect(
      labsAt('break', 'doubt', 'fix-plan', 'curate', 'validate', 'wrong-version', 'answer-check').filter((lab) =>
        wrote.includes(lab),
      ),
    ).toEqual([]);
  },

  '2. A follow-up trusts only what has passed'({ world: { events, record }, earlier }) {
    const before = earlier.flatMap(({ world }) => world.events);
    const commitsOf = (type: 'stage-passed' | 'validated') => eventsOf(before, type).map(({ commit }) => commit);
    const green = eventsOf(before, 'gated').flatMap(({ gate }) => (gate.green ? gate.commit : []));
    const { reviewed = 'base', protectedCommit = 'base' } = record.work;
    const judged = eventsOf(before, 'ended').flatMap(({ status, commit }) => (status === 'reviewed' ? commit : []));
    expect(['base', ...judged, ...commitsOf('stage-passed')]).toContain(reviewed.replace(/^(merge|marked) of /, ''));
    expect(['base', ...green]).toContain(protectedCommit);
    // What a merge brought is protected until a later commit holds it.
    const merged = eventsOf([...before, ...events], 'merged').length > 0;
    if (merged && protectedCommit === 'base') expect(record.work.incoming).toBe('main');
  },

  '2. Other seats judge all that is approved or delivered'(played) {
    const {
      world: { deeds, events, record },
      input,
      followUp,
    } = played;
    const isPlanned = !input.kind && (!followUp || followUp.task !== undefined);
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
    if (isPlanned) expect(planning.filter((type) => /^(plan|shown)/.test(type)).join()).not.toContain('planned,shown');
    for (const { commit } of input.solo ? [] : eventsOf(events, 'stage-passed')) {
      const judges = submitted.filter((one) => 'commit' in one && one.commit === commit).map(({ seat }) => seat);
      const wroteNothing = commit === record.work.reviewed;
      const isFull = isPlanned || approves(played, 'size').length > 0;
      const few = input.kind === 'quick' ? ['breaker'] : ['breaker', 'curator'];
      expect(judges).toEqual(
        expect.arrayContaining(isFull ? ['breaker', 'curator', 'validator'] : wroteNothing ? [] : few),
      );
      if (record.work.handOffs.at(-1)!.lines === 500) expect(record.quick.wantsFull).toBe(isFull);
    }
  },

  '2. An answer ends a run only as the Curator found it, or as a person took it'(played) {
    if (!isAnswered(played)) return;
    const { deeds, events, record } = played.world;
    const at = events.findLastIndex(({ type }) => type === 'task-answered');
    const [answer] = eventsOf(events.slice(at), 'task-answered');
    const [check] = eventsOf(events.slice(at), 'answer-checked');
    if (check!.concerns.length > 0) expect(approves(played, 'answer').at(-1)!.question.body).toContain(answer!.text);
    const labsAt = (seat: string) =>
      deedsOf(deeds, 'turn').flatMap(({ turn, lab }) => (turn.assignment.seat === seat ? lab : []));
    expect(labsAt('curator').filter((lab) => labsAt(answer!.seat).includes(lab))).toEqual([]);
    expect([record.work.handOffs, record.work.merge, deedsOf(deeds, 'deliver')]).toEqual([[], undefined, []]);
  },

  '3. Nothing is built but the plan that a person approved'({
    world: { deeds, events, record },
    input,
    sent,
    followUp,
  }) {
    const first = deedsOf(deeds, 'turn').find(
      ({ turn }) => turn.assignment.seat === 'code' && 'stage' in turn.assignment,
    );
    if (!first || input.solo) return;
    const before = events.slice(0, first.events);
    // To ask for a quick run is to approve it, and nothing more.
    if (input.kind === 'quick') {
      expect(eventsOf(before, 'begun')).toMatchObject([{ kind: 'quick', by: 'me' }]);
      return expect([record.planning.plan, record.gates.planExcuses]).toEqual([undefined, []]);
    }
    const approved = eventsOf(before, 'asked')
      .filter(({ topic }) => topic.kind === 'plan')
      .filter(({ question }) =>
        sent.some((one) => one.signal === 'approve' && !one.words && one.question === question.id),
      )
      .map(({ question }) => question.body);
    // To ask for a catch-up, or for answers to messages, is to approve just that.
    if (input.approvedBy || (followUp && !followUp.task))
      approved.push(...eventsOf(before, 'approved-in-advance').map(({ markdown }) => markdown));
    const { title } = eventsOf(events, 'planned').at(-1)!.plan;
    expect([approved.at(-1), record.planning.plan!.title]).toEqual([expect.stringContaining(title), title]);
  },

  '4. No word, finding or note is dropped'(played) {
    const { deeds, record, events } = played.world;
    expect(record.questions.signals.map(({ key }) => key)).toEqual(played.sent.map(({ key }) => key));
    const held = ({ messages, findings, ledger }: RunRecord) => [
      ...messages.all.map(({ text }) => text),
      ...[...findings.all, ...ledger.notes].map(({ id }) => id),
    ];
    for (const { world } of played.earlier) expect(held(record)).toEqual(expect.arrayContaining(held(world.record)));
    for (const { text } of played.followUp?.messages ?? []) expect(held(record)).toContain(text);
    if (!isDelivered(played) && !isAnswered(played)) return;

    const actors = deedsOf(deeds, 'submit').filter(({ turn }) => ['plan', 'code'].includes(turn.assignment.duty));
    const heard = actors.flatMap(({ shown }) => shown);
    for (const { words, text, key, question } of played.sent) {
      const { late, outcome } = record.questions.signals.find((receipt) => receipt.key === key)!;
      // The sender was told: that its question had closed, or that the run was complete.
      if (words && !late && !(question && outcome === 'ignored')) expect(heard).toContain(text);
    }
    const lastPass = events.findLastIndex(({ type }) => type === 'stage-passed' || type === 'answer-passed');
    expect(eventsOf(events.slice(0, lastPass), 'signalled').filter(({ receipt }) => receipt.late)).toEqual([]);
    expect(record.messages.unanswered).toEqual([]);
    // Words that came before the plan was put to the person are in that plan.
    const shownAt = events.findIndex((event) => event.type === 'asked' && event.topic.kind === 'plan');
    const checkedAt = events.slice(0, Math.max(shownAt, 0)).findLastIndex(({ type }) => type === 'plan-checked');
    const early = eventsOf(events.slice(0, Math.max(checkedAt, 0)), 'signalled').map(({ receipt }) => receipt.text);
    for (const { text, answer } of record.messages.numbered)
      if (early.includes(text)) expect(answer!.seat).toBe('architect');

    if (isAnswered(played)) return;
    for (const { status } of record.findings.all)
      expect(['fixed', 'refuted', 'reported', 'accepted']).toContain(status);
    for (const { status } of record.ledger.notes) expect(['accepted', 'merged', 'dropped']).toContain(status);
    expect([...record.stages.validations.values()].filter(({ untried }) => untried)).toEqual([]);
    expect(record.findings.having('reported').filter(({ criterion }) => criterion)).toEqual([]);
    const wereAccepted = played.sent.some(({ text }) => text === 'accept');
    if (!wereAccepted) expect([...record.stages.validations.values()].filter(({ missing }) => missing)).toEqual([]);
  },

  '4. A held finding is put to the person before anyone works on it, and only they let one through'(played) {
    const { events } = played.world;
    for (const ruled of eventsOf(events, 'ruled')) {
      const next = events
        .slice(events.indexOf(ruled))
        .find((one) =>
          one.type === 'asked'
            ? one.topic.kind === 'findings'
            : /^(fixes-planned|handed-off|validated|stage-passed)$/.test(one.type),
        );
      for (const { id } of ruled.rulings.filter(({ held }) => held))
        if (next || !played.cancelled) expect(next).toMatchObject({ question: { body: expect.stringContaining(id) } });
    }
    if (![...played.earlier, played].some(({ sent }) => sent.some(({ text }) => text === 'accept')))
      expect(played.world.record.findings.having('accepted')).toEqual([]);
  },

  'No step is taken without a place'({ world }) {
    expect(world.deeds.filter(({ did }) => did === 'jump the queue')).toEqual([]);
  },

  '5. No finished work is lost, or done again'(played) {
    const { deeds, events, record, turns } = played.world;
    const { status, branch, failure } = record.end!;
    const done = record.review ? ['reviewed'] : ['delivered', 'answered'];
    expect(played.cancelled ? ['cancelled', ...done] : done).toContain(status);
    if (!failure) expect(branch).toBe({ delivered: 'branch', cancelled: 'unfinished' }[status]);
    if (status !== 'cancelled')
      expect([...turns].filter(([, { outcome }]) => outcome?.kind !== 'submitted')).toEqual([]);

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

const runs = new Map<number, Played[]>();
const withSeed = (seed: number, error: any) => Object.assign(error, { message: `Seed ${seed}: ${error.message}` });

beforeAll(async () => {
  for (const seed of SEEDS)
    runs.set(seed, await playLine(seed).catch((error) => Promise.reject(withSeed(seed, error))));
});

test.each(Object.keys(RULES))('%s', (rule) => {
  for (const [seed, line] of runs) {
    try {
      for (const played of line) RULES[rule]!(played);
    } catch (error) {
      throw withSeed(seed, error);
    }
  }
});

test('the runs meet every kind of question, and of bad timing', () => {
  if (process.env.PROPERTY_SEEDS) return;
  const met = [...runs.values()]
    .flat()
    .flatMap(({ world: { deeds, events, record }, input, executions, earlier }) => [
      ...eventsOf(events, 'asked').map(({ topic }) => ('limit' in topic ? `${topic.limit} limit` : topic.kind)),
      ...record.messages.numbered.map(({ answer }) => `${input.solo ? 'solo ' : ''}answer from ${answer?.seat}`),
      record.questions.signals.some(({ late }) => late) && 'late words',
      ...deedsOf(deeds, 'submit').map(({ turn }) => `${turn.assignment.duty} ${turn.trigger}`),
      executions > 10 && 'many executions',
      record.end!.status,
      `${record.end!.status} after ${earlier.at(-1)?.world.record.end!.status}`,
      record.work.merge &&
        `${record.work.merge.conflicts.length} conflicts, ${deedsOf(deeds, 'turn').length > 0 ? 'seats' : 'no seat'}`,
      record.end!.status === 'answered' && `${record.kind} run answered by ${record.taskAnswer.standing!.seat}`,
      record.end!.status === 'delivered' && record.taskAnswer.given > 0 && 'delivered in place of an answer',
      record.kind === 'quick' &&
        `quick${earlier.length > 0 ? ' follow-up' : ''}, full review: ${record.quick.wantsFull}`,
      ...record.findings.all.map(({ criterion, status }) => criterion && `wrong version ${status}`),
      record.end!.status === 'reviewed' &&
        `${record.gates.last?.red ? 'red' : 'green'} review of ${record.findings.all.length}`,
      record.lineage?.findings.some(({ status }) => status === 'confirmed') && 'an inherited bug',
    ]);
  expect([...new Set(met)]).toEqual(
    expect.arrayContaining([
      ...['plan', 'setup', 'tests', 'gate', 'notes', 'findings', 'seat', 'parked', 'paused'],
      ...['steps', 'stuck', 'money', 'gate', 'review', 'criteria'].map((limit) => `${limit} limit`),
      ...['answer from architect', 'answer from code', 'solo answer from code', 'late words'],
      ...['code told', 'many executions', 'delivered', 'cancelled'],
      ...['delivered after delivered', 'delivered after cancelled', 'cancelled after delivered', 'an inherited bug'],
      ...['answer', 'size', 'delivered after answered', 'answered after delivered', 'delivered in place of an answer'],
      ...['full run answered by architect', 'full run answered by code', 'quick run answered by code'],
      ...[true, false, undefined].map((full) => `quick, full review: ${full}`),
      ...['fixed', 'refuted', 'accepted'].map((status) => `wrong version ${status}`),
      ...['red review of 1', 'green review of 1', 'delivered after reviewed'],
      'quick follow-up, full review: undefined',
      ...['0 conflicts, no seat', '0 conflicts, seats', '1 conflicts, seats'],
    ]),
  );
});
