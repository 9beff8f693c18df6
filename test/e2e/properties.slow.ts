// Whole runs with seats that answer at random, providers that fail at random, and a person who answers at random.
import fc from 'fast-check';
import { SEATS } from '../../domain/models/seats';
import { JUDGES } from '../../domain/models/sides';
import type { Question } from '../../domain/questions/questions';
import { due } from '../support/briefs';
import { useRig } from '../support/runs';
import { type Asked, buildPart, call, handOff, planOf, type Script, type Team, write } from '../support/team';

const rig = useRig('shared worker');
const SEEDS = process.env.PROPERTY_SEEDS?.split(',').map(Number) ?? [1, 2, 3, 4];
const TITLES = [
  'Part 7 is slow',
  'part 7 is slow.',
  'Part 8 is slow',
  'no tests for the block',
  'The block has no tests',
];
const MAX_QUESTIONS = 40;

/** One stream for each seat, so that the order in which parallel seats are served changes nothing. */
function dice(seed: number) {
  const streams = new Map<string, number[]>();
  return (stream: string) => {
    const numbers = fc.integer({ min: 0, max: 9999 });
    if (!streams.has(stream))
      streams.set(stream, fc.sample(fc.noBias(numbers), { seed: seed * 100 + streams.size, numRuns: 3000 }));
    const roll = () => streams.get(stream)!.pop()! / 10_000;
    return { chance: (odds: number) => roll() < odds, pick: <T>(from: T[]) => from[Math.floor(roll() * from.length)]! };
  };
}

function randomTeam(diceOf: ReturnType<typeof dice>): Script {
  let changes = 0;
  const seats: Record<string, (asked: Asked, roll: ReturnType<typeof diceOf>) => any> = {
    plan: (_, { pick }) => planOf(pick([1, 2])),
    code: (asked, { chance }) => [
      ...buildPart(asked.stage),
      write('sum.js', chance(0.2) ? '// RED\n' : 'exports.sum = (a, b) => a + b;\n'),
      ...(chance(0.7) ? [write('changes.txt', `${++changes}`)] : []),
      handOff(asked),
    ],
    break: (asked, { chance, pick }) =>
      call('submit_findings', {
        findings: [1, 2]
          .filter(() => chance(0.35))
          .map(() => ({
            title: pick(TITLES),
            severity: pick(['critical', 'major', 'minor']),
            file: pick(['part1.js', 'sum.test.js']),
            older: chance(0.3),
            detail: 'Wrong.',
            reopens: chance(0.1) ? 'F1' : undefined,
          })),
        fixes: due(asked).map((id) => ({ id, fixed: chance(0.7), reason: 'Tried.' })),
      }),
    doubt: (asked, { chance, pick }) =>
      call('submit_verdicts', {
        verdicts: due(asked)
          .filter(() => chance(0.9))
          .map((id) => ({ id, verdict: pick(['confirmed', 'confirmed', 'refuted']), reason: 'Tried.' })),
      }),
    'fix-plan': () => undefined,
    curate: (asked, { chance, pick }) =>
      call('submit_notes', {
        notes: [1, 2].filter(() => chance(0.3)).map(() => ({ title: pick(TITLES), detail: 'Look.' })),
        rulings: due(asked).map((id) => ({ id, verdict: pick(['accept', 'object']), reason: 'Looked.' })),
      }),
    validate: (asked, { chance }) =>
      chance(0.2)
        ? call('submit_evidence', {
            criteria: due(asked).map((id) => ({ id, missing: 'Not so.' })),
          })
        : undefined,
  };
  const unreliable = ([duty, seat]) => {
    const roll = diceOf(duty);
    const answer = (asked: Asked) => {
      if (roll.chance(0.15)) return { error: { status: 503 } };
      return roll.chance(0.1) ? { text: 'All is well.' } : seat(asked, roll);
    };
    return [duty, answer];
  };
  return Object.fromEntries(Object.entries(seats).map(unreliable));
}

/** Every model lists all the others as standbys, so only the program keeps a lab off its own work. */
function openStandbys({ config: { models } }: Team): object {
  const all = {
    ...models,
    spare1: { ...models.code, model: 'spare1', lab: 'spare1-lab' },
    spare2: { ...models.code, model: 'spare2', lab: 'spare2-lab' },
  };
  const names = Object.keys(all);
  const withStandbys = names.map((name) => [name, { ...all[name], standby: names.filter((other) => other !== name) }]);
  return {
    models: Object.fromEntries(withStandbys),
    gateway: { cooldown: '100ms' },
    limits: { reviewRounds: 2, gateAttempts: 2 },
  };
}

function choicesFor({ kind, actions }: Question): string[] {
  if (kind === 'notes') return ['drop', 'drop N2', 'I approve the plan'];
  return actions.reply?.includes('"accept"')
    ? ['accept', 'accept', 'Try harder.']
    : ['Try harder.', 'I approve the plan'];
}

test.concurrent.each(SEEDS)(
  'seed %i: every loop ends or asks, nothing is dropped, and nothing red or self-judged is delivered',
  async (seed) => {
    const diceOf = dice(seed);
    const run = await rig.start({ script: randomTeam(diceOf), config: openStandbys });
    const person = diceOf('person');
    let view = await run.until(({ status }) => status !== 'running');
    for (let questions = 1; view.question; questions++) {
      expect([view.status, questions < MAX_QUESTIONS]).toEqual(['waiting', true]);
      await run.septet.reply(run.runId, { question: view.question.id, text: person.pick(choicesFor(view.question)) });
      view = await run.until(({ status }) => status !== 'running');
    }

    expect(view.status).toBe('delivered');
    for (const { status } of view.findings) expect(['fixed', 'refuted', 'reported', 'accepted']).toContain(status);
    for (const { status } of view.notes) expect(['accepted', 'merged', 'dropped']).toContain(status);
    expect(view.gates.findLast(({ commit }) => commit === run.repo.git('rev-parse', view.branch!))?.green).toBe(true);
    expect(run.team.asked.filter(({ duty, brief }) => duty !== 'code' && brief.includes('+// RED'))).toEqual([]);

    // From the provider's own log: the models that were asked, for each seat.
    const DUTIES = {
      architect: ['plan'],
      code: ['code'],
      breaker: ['break'],
      skeptic: ['doubt'],
      reviewer: ['fix-plan'],
      validator: ['validate'],
      curator: ['curate', 'plan-check'],
    };
    const modelsOf = (seat: string) =>
      run.team.asked.filter(({ duty }) => DUTIES[seat].includes(duty)).map(({ model }) => model);
    for (const maker of SEATS) {
      const judges = (JUDGES[maker] ?? []).flatMap(modelsOf);
      expect(modelsOf(maker).filter((model) => judges.includes(model))).toEqual([]);
    }
  },
);
