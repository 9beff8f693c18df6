import fc from 'fast-check';
import { checkedFilter } from '../../../domain/run/filter';
import { turnOf, type Contender, type FleetHost, type SharedLimits } from '../../../domain/run/queue';

const run = (runId: string, more: Partial<Contender> = {}): Contender => ({
  ...{ runId, owner: 'ada', repo: 'git://shop', queue: 'fleet', host: 'a', hosted: false, working: false },
  ...more,
});
const host = (id: string, more: Partial<FleetHost> = {}): FleetHost => ({
  ...{ id, name: id, queue: 'fleet', usable: true, unheardMs: 0, room: null, folders: [], holds: 0 },
  ...more,
});
const lost = (unheardMs: number) => host('a', { usable: false, unheardMs });
const rulesOf = (limits: Partial<SharedLimits> = {}) => ({
  limits: { perPerson: {}, ...limits },
  moveAfterMs: 60_000,
  isUrl: (repo: string) => repo.includes(':'),
});

interface Case {
  me?: Partial<Contender>;
  older?: Partial<Contender>[];
  hosts?: FleetHost[];
  limits?: Partial<SharedLimits>;
  spend?: Record<string, number>;
}
const [a, b, working] = [host('a'), host('b'), { working: true, hosted: true }];

test.each<[string, Case, string | RegExp]>([
  ['with all else equal, where it started', { me: { host: 'b' } }, 'b'],
  ['to the less busy host', { older: [working] }, 'b'],
  ['to the host that holds fewer runs', { hosts: [host('a', { holds: 1 }), b] }, 'b'],
  [
    'from a server with no worker',
    { me: { host: 'server', repo: '/repos/x' }, hosts: [a, host('b', { folders: ['/repos/'] })] },
    'b',
  ],
  ['never to another fleet', { hosts: [lost(0), host('b', { queue: 'other' })] }, /No living worker/],
  [
    'a folder stays',
    { me: { repo: '/repos2/x' }, older: [working], hosts: [a, host('b', { folders: ['/repos'] })] },
    'a',
  ],
  ['a folder stays with its lost host', { me: { repo: '/x', hosted: true }, hosts: [lost(1e9), b] }, /host\.folders/],
  [
    'its files keep it at a full host',
    { me: { hosted: true }, older: [working], hosts: [host('a', { room: 1 }), b] },
    /a, is full/,
  ],
  ['a host that is away is waited for', { me: { hosted: true }, hosts: [lost(59_000), b] }, /moves after 1m/],
  ['but not for ever', { me: { hosted: true }, hosts: [lost(60_000), b] }, 'b'],
  ['nor one that beats and cannot poll', { me: { ...working, stalled: true }, hosts: [lost(0), b] }, 'b'],
  ['a host that is only slow keeps it', { me: { ...working, stalled: true } }, 'a'],
  ['outside a fleet it never moves', { me: { queue: 'septet-a', hosted: true }, hosts: [lost(1e9), b] }, 'a'],
  ['an older run goes first', { older: [{}], limits: { runs: 1 } }, /limits\.runs/],
  [
    'unless it cannot go',
    { me: { owner: 'bob' }, older: [working, {}], limits: { runs: 2, perPerson: { runs: 1 } } },
    'b',
  ],
  ["a person's own cap", { older: [working], limits: { perPerson: { runs: 1 } } }, /perPerson\.runs/],
  ['a lowered cap stops no run at work', { me: working, older: [working], limits: { runs: 1 } }, 'a'],
  [
    'money goes to the older run',
    { me: { usd: 1 }, older: [{ usd: 1 }], limits: { usdPerDay: 5 }, spend: { bob: 3.5 } },
    /\(limits\.usdPerDay/,
  ],
  [
    "a person's own money",
    { me: { ...working, usd: 1 }, limits: { perPerson: { usdPerDay: 5 } }, spend: { ada: 4.5 } },
    /perPerson\.usdPerDay/,
  ],
  ["is not another's", { me: { usd: 1 }, limits: { perPerson: { usdPerDay: 5 } }, spend: { bob: 5 } }, 'a'],
])('%s', (_, { me, older = [], hosts = [a, b], limits, spend = {} }, expected) => {
  const runs = [...older, me].map((more, at) => run(`${at}`, more));
  const turn = turnOf(runs.at(-1)!, { runs, hosts, spend: new Map(Object.entries(spend)) }, rulesOf(limits));
  expect(turn).toMatchObject(
    typeof expected === 'string' ? { host: expected } : { waits: expect.stringMatching(expected) },
  );
});

test('in whatever order runs ask and leave, no cap is passed, and all get their turn', () => {
  const cap = fc.integer({ min: 1, max: 4 });
  const owners = fc.array(fc.constantFrom('ada', 'bob', 'cy'), { minLength: 1, maxLength: 20 });
  const property = fc.property(
    owners,
    cap,
    cap,
    cap,
    fc.array(fc.nat(), { size: 'large' }),
    (names, all, own, room, order) => {
      let runs = names.map((owner, at) => run(`${at}`, { owner }));
      const hosts = [host('a', { room }), host('b', { room })];
      const move = (one: Contender) => {
        if (one.working) return void (runs = runs.filter((other) => other !== one));
        const turn = turnOf(one, { runs, hosts, spend: new Map() }, rulesOf({ runs: all, perPerson: { runs: own } }));
        if ('host' in turn) Object.assign(one, working, { host: turn.host });
        const atWork = (like: (other: Contender) => boolean) =>
          runs.filter((other) => other.working && like(other)).length;
        expect(
          atWork(() => true) <= all &&
            atWork((o) => o.owner === one.owner) <= own &&
            atWork((o) => o.host === one.host) <= room,
        ).toBe(true);
      };
      for (const at of order) if (runs.length > 0) move(runs[at % runs.length]!);
      for (let round = 0; round < 2 * names.length; round++) runs.toReversed().forEach(move);
      expect(runs).toEqual([]);
    },
  );
  fc.assert(property, { seed: 19, numRuns: 100 });
});

test.each([
  { since: 'yesterday' },
  { since: '2026-02-30' },
  { since: '2026-13-01' },
  { status: ['done'] },
  { owner: '\0' },
])('the filter %j is refused', (filter) =>
  expect(() => checkedFilter(filter as never, 'me')).toThrow(expect.objectContaining({ name: 'UsageError' })),
);
