import fc from 'fast-check';
import { Config, type Env } from '../../../domain/config';
import { UsageError } from '../../../domain/errors';
import { defaultModels } from '../../../domain/models/providers';
import { type Seat, SEATS } from '../../../domain/models/seats';
import { formTeam, type Team } from '../../../domain/models/team';

const JUDGED_BY: [Seat, Seat][] = [
  ['code', 'breaker'],
  ['code', 'skeptic'],
  ['code', 'reviewer'],
  ['code', 'curator'],
  ['code', 'validator'],
  ['architect', 'curator'],
  ['breaker', 'skeptic'],
];
const baseUrl = 'http://127.0.0.1:1/v1';
const providers = { local: { baseUrl }, locked: { baseUrl, apiKeyEnv: 'LOCKED_KEY' } };

/** A model's lab is the first letter of its name. */
function configOf(models: Record<string, object>, rest: object = {}): Config {
  const entries = Object.entries(models).map(([name, it]) => [
    name,
    { provider: 'local', model: name, lab: name[0], ...it },
  ]);
  return Config.parse({ providers, models: Object.fromEntries(entries), ...rest });
}

const fromKeys = (env: Env, rest: object = {}): Team =>
  formTeam(Config.parse({ models: defaultModels(env), ...rest }), env);

describe('seats that the file leaves out', () => {
  test('one OpenRouter key gives seven labs, and every seat a standby', () => {
    const { seats, warnings } = fromKeys({ OPENROUTER_API_KEY: 'k' });
    expect(new Set(SEATS.map((seat) => seats[seat][0])).size).toBe(7);
    for (const seat of SEATS) expect(seats[seat].length).toBeGreaterThan(1);
    expect(warnings).toEqual([]);
  });

  test('three labs suffice, and a fourth stands by for Code', () => {
    expect(formTeam(configOf({ a: {}, b: {}, c: {} }), {}).seats).toMatchObject({
      code: ['a'],
      breaker: ['b'],
      skeptic: ['c'],
    });
    expect(formTeam(configOf({ a: {}, b: {}, c: {}, d: {} }), {}).seats.code).toEqual(['a', 'b']);
  });

  test('they leave Code its standby, unless that lab is needed as a judge', () => {
    const [models, rest] = [{ a: { standby: ['b'] }, b: {}, c: {} }, { seats: { code: 'a' } }];
    expect(formTeam(configOf({ ...models, d: {} }, rest), {})).toMatchObject({
      seats: { code: ['a', 'b'] },
      warnings: [],
    });
    expect(formTeam(configOf(models, rest), {})).toMatchObject({
      seats: { code: ['a'] },
      warnings: expect.arrayContaining(['Code cannot use its standby b: b could then judge its own work.']),
    });
  });

  test('they pass over a model that has no key', () => {
    const { seats } = formTeam(configOf({ a: { provider: 'locked' }, b: {}, c: {}, d: {} }), {});
    expect(Object.values(seats).flat()).not.toContain('a');
  });
});

describe('standbys', () => {
  const models = { a1: { standby: ['a2'] }, a2: {}, b: {}, c: {} };

  test('one of the same lab counts only at the weaker levels, which are stated', () => {
    expect(formTeam(configOf(models, { seats: { code: 'a1' } }), {})).toMatchObject({
      seats: { code: ['a1'] },
      warnings: expect.arrayContaining([expect.stringMatching(/^Code .* a2: .*another lab/)]),
    });
    for (const independence of ['model', 'seat']) {
      const team = formTeam(configOf(models, { seats: { code: 'a1' }, independence }), {});
      expect(team.seats.code).toEqual(['a1', 'a2']);
      expect(team.warnings[0]).toContain(`Independence is "${independence}"`);
    }
  });

  test('one without a key is left out, with its variable', () => {
    const config = configOf(
      { a: { standby: ['d'] }, b: {}, c: {}, d: { provider: 'locked' } },
      { seats: { code: 'a' } },
    );
    expect(formTeam(config, {}).warnings).toContain('Code cannot use its standby d: LOCKED_KEY is not set.');
    expect(formTeam(config, { LOCKED_KEY: 'k' }).seats.code).toEqual(['a', 'd']);
  });

  test('a seat that has a choice does not take the only standby of another', () => {
    const models = { a: { standby: ['x', 'y'] }, b: { standby: ['x'] }, c: {}, x: {}, y: {} };
    const { seats } = formTeam(configOf(models, { seats: { code: 'a', breaker: 'b', skeptic: 'c' } }), {});
    expect(seats).toMatchObject({ code: ['a', 'y'], breaker: ['b', 'x'] });
  });
});

describe('a configuration that cannot start a run', () => {
  test.each<[string, () => Team, RegExp]>([
    ['no key at all', () => fromKeys({}), /No provider key.*OPENROUTER_API_KEY.*ANTHROPIC_API_KEY/],
    ['a blank key', () => formTeam(configOf({ a: { provider: 'locked' } }), { LOCKED_KEY: ' ' }), /Set LOCKED_KEY/],
    [
      'no key for a first choice',
      () => formTeam(configOf({ a: { provider: 'locked' }, b: {}, c: {}, d: {} }, { seats: { curator: 'a' } }), {}),
      /No key is set for a\. Set LOCKED_KEY/,
    ],
    [
      'one lab',
      () => fromKeys({ OPENAI_API_KEY: 'k' }),
      /needs 3 labs.*reach 1 \(openai\).*2 of ANTHROPIC_API_KEY, GEMINI.*independence: seat/,
    ],
    [
      'a third lab with no key',
      () => formTeam(configOf({ a: {}, b: {}, c: { provider: 'locked' } }), {}),
      /Set LOCKED_KEY/,
    ],
    ['three models of one lab', () => formTeam(configOf({ a1: {}, a2: {}, a3: {} }), {}), /independence: model\.$/],
    ['a lab written in two cases', () => formTeam(configOf({ a: {}, A: {}, b: {} }), {}), /reach 2/],
    [
      'one model through two providers',
      () => {
        const models = { a: { model: 'claude-opus-5-5' }, b: { model: 'anthropic/claude-opus-5.5:nitro' }, c: {} };
        return formTeam(configOf(models, { independence: 'model' }), {});
      },
      /needs 3 models.*reach 2/,
    ],
    [
      'a judge from the lab of Code',
      () => formTeam(configOf({ a1: {}, a2: {}, b: {}, c: {} }, { seats: { code: 'a1', validator: 'a2' } }), {}),
      /a would judge its own work, as Code and as Validator\. Set seats\.validator to b\. /,
    ],
    [
      'Code from the lab of two judges',
      () => formTeam(configOf({ a: {}, b: {}, c: {} }, { seats: { code: 'a', validator: 'a', reviewer: 'a' } }), {}),
      /Set seats\.code to b\. /,
    ],
  ])('%s', (_name, form, message) => {
    expect(form).toThrow(UsageError);
    expect(form).toThrow(message);
  });

  test('at level seat, one model takes every seat', () => {
    expect(Object.values(fromKeys({ XAI_API_KEY: 'k' }, { independence: 'seat' }).seats)).toEqual(
      SEATS.map(() => ['xai']),
    );
  });
});

describe('a run in progress', () => {
  const { sides } = formTeam(configOf({ a: {}, b: {}, c: {} }), {});

  test('a lab that has judged cannot become Code, and a new lab can', () => {
    const edited = (code: string): Team => formTeam(configOf({ b: {}, c: {}, d: {} }, { seats: { code } }), {}, sides);
    expect(edited('b').seats.code).toEqual([]);
    expect(edited('b').warnings).toEqual(['Code cannot use its first choice b: b could then judge its own work.']);
    expect(edited('d').seats.code).toEqual(['d']);
  });

  test('it keeps the level that its plan stated', () => {
    const team = formTeam(configOf({ a: {} }, { independence: 'seat' }), {}, sides);
    expect(team.seats).toMatchObject({ code: ['a'], breaker: [] });
    expect(team.warnings).toEqual([expect.stringContaining('keeps independence "lab"')]);
  });
});

describe('any configuration', () => {
  const NAMES = ['a1', 'a2', 'b1', 'b2', 'c1', 'd1', 'e1'];
  const anyConfig = (independence: string): fc.Arbitrary<Config> =>
    fc.shuffledSubarray(NAMES, { minLength: 1 }).chain((names) => {
      const model = fc.record({
        standby: fc.shuffledSubarray(names),
        provider: fc.constantFrom('local', 'local', 'local', 'local', 'locked'),
      });
      return fc
        .tuple(
          fc.record(Object.fromEntries(names.map((name) => [name, model]))),
          fc.dictionary(fc.constantFrom(...SEATS), fc.constantFrom(...names), { maxKeys: 5 }),
        )
        .map(([models, seats]) => configOf(models, { seats, independence }));
    });
  const env = { LOCKED_KEY: 'k' };
  const attempt = (config: Config): Team | UsageError => {
    try {
      return formTeam(config, env);
    } catch (error) {
      if (error instanceof UsageError) return error;
      throw error;
    }
  };

  test.each([
    ['lab', (name: string) => name[0]],
    ['model', (name: string) => name],
  ])('through any edits and failovers, no %s judges its own work', (level, partyOf) => {
    const edits = fc.array(fc.oneof(anyConfig(level), anyConfig('seat')), { maxLength: 4 });
    fc.assert(
      fc.property(anyConfig(level), edits, (config, later) => {
        const start = attempt(config);
        fc.pre(!(start instanceof UsageError));
        const teams = [start as Team];
        for (const seat of SEATS) expect(teams[0]!.seats[seat][0]).toEqual(config.seats[seat] ?? expect.any(String));
        expect(formTeam(config, env, JSON.parse(JSON.stringify(teams[0]!.sides)))).toEqual(start);

        for (const edited of later) {
          const { sides } = teams.at(-1)!;
          teams.push(formTeam(edited, {}, sides));
          expect(teams.at(-1)!.sides.parties).toEqual(expect.arrayContaining(sides.parties));
        }
        const everAt = (seat: Seat): unknown[] => teams.flatMap((team) => team.seats[seat].map(partyOf));
        for (const [producer, judge] of JUDGED_BY) {
          expect(everAt(producer).filter((party) => everAt(judge).includes(party))).toEqual([]);
        }
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  /** The fewest named seats that must change, found by trying every lab in every seat. */
  function fewestChanges(config: Config): number {
    const labs = [...new Set(Object.keys(config.models).map((name) => name[0]!))];
    const search = (index: number, chosen: Partial<Record<Seat, string>>): number => {
      if (JUDGED_BY.some(([producer, judge]) => chosen[producer] && chosen[producer] === chosen[judge]))
        return Infinity;
      const seat = SEATS[index];
      if (!seat) return SEATS.filter((it) => config.seats[it] && config.seats[it][0] !== chosen[it]).length;
      return Math.min(...labs.map((lab) => search(index + 1, { ...chosen, [seat]: lab })));
    };
    return search(0, {});
  }

  test('it is refused only if no seating exists, and the change that is named is the smallest that works', () => {
    fc.assert(
      fc.property(anyConfig('lab'), (config) => {
        const [result, needed] = [attempt(config), fewestChanges(config)];
        expect(result instanceof UsageError).toBe(needed > 0);
        if (!(result instanceof UsageError)) return;
        const independence = /independence: (\w+)\.$/.exec(result.message)![1] as Config['independence'];
        expect(attempt({ ...config, independence })).not.toBeInstanceOf(UsageError);
        if (needed === Infinity) return;
        const changes = [...result.message.matchAll(/seats\.(\w+) to (\w+)/g)].map(([, seat, name]) => [seat, name]);
        expect(changes).toHaveLength(needed);
        expect(attempt({ ...config, seats: { ...config.seats, ...Object.fromEntries(changes) } })).not.toBeInstanceOf(
          UsageError,
        );
      }),
      { seed: 2, numRuns: 100 },
    );
  });
});
