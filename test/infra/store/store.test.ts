import { keyed } from '../../../infra/store/journal';
import { Store } from '../../../infra/store/store';
import { backUp } from '../../support/faults';
import { emptyDatabase } from '../../support/shared-servers';

const ODD = 'NUL \0, half a pair \ud83d, and 한글';
const WORKING = { status: 'working', step: 1, doing: ODD } as const;
let url: string;
let store: Store;
let runs = 0;

beforeAll(async () => void (store = await Store.open((url = await emptyDatabase()))));
afterAll(() => store.close());

async function newRun(limits = { usd: 1, tokens: 1000 }) {
  const runId = `run${++runs}`;
  await store.runs.create({
    runId,
    task: ODD,
    title: 'A task',
    repo: '/repo',
    from: undefined,
    configFile: undefined,
    host: 'h',
    limits,
  });
  const claim = (id = 'a') => store.transcripts.claim(runId, { id, seat: 'code', title: ODD });
  const spender = async (assignment = 'a') => ({
    runId,
    assignment,
    seat: 'code' as const,
    epoch: (await claim(assignment)).epoch,
  });
  return { runId, claim, spender };
}

const said = (text: string) => ({ kind: 'message', message: { role: 'user', text } }) as const;

test('any text is stored whole', async () => {
  const { runId, claim } = await newRun();
  await (await claim()).append([said(ODD)], WORKING, [{ key: 'k', event: { type: 'warned', warnings: [ODD] } }]);
  expect((await claim()).entries).toEqual([said(ODD)]);
  expect(await store.view(runId)).toMatchObject({
    task: ODD,
    warnings: [ODD],
    assignments: [{ title: ODD, doing: ODD }],
  });
});

test('a step keeps each of its warnings, once', async () => {
  const { runId } = await newRun();
  for (const text of ['one', 'two', 'one'])
    await store.journal.append(runId, keyed('step', [{ type: 'warned', warnings: [text] }]));
  expect(await store.journal.read(runId)).toMatchObject([{ warnings: ['one'] }, { warnings: ['two'] }]);
});

test('an attempt that was replaced can store no entry, event or charge', async () => {
  const { runId, claim } = await newRun();
  const stale = await claim();
  await (await claim()).append([said('new')], WORKING);
  const superseded = { name: 'Superseded' };
  await expect(stale.append([said('old')], WORKING)).rejects.toMatchObject(superseded);
  await expect(
    stale.append([], WORKING, [{ key: 'k', event: { type: 'warned', warnings: ['old'] } }]),
  ).rejects.toMatchObject(superseded);
  const spender = { runId, assignment: 'a', seat: 'code', epoch: stale.epoch } as const;
  await expect(store.charges.reserve(spender, { model: 'm', lab: 'l', usd: 0.1, tokens: 1 })).rejects.toMatchObject(
    superseded,
  );
  expect([(await claim()).entries, await store.journal.read(runId)]).toEqual([[said('new')], []]);
});

test('an event that is sent twice happens once', async () => {
  const { runId } = await newRun();
  const events = [{ key: 'k', event: { type: 'phase', phase: 'plan' } as const }];
  expect(
    [await store.journal.append(runId, events), await store.journal.append(runId, events)].map(({ length }) => length),
  ).toEqual([1, 0]);
  expect(await store.journal.read(runId)).toHaveLength(1);
});

test.each([
  ['money', 0.3, 1],
  ['tokens of an unpriced model', null, 300],
])('parallel reservations of %s stay within the limit, and settling makes room', async (_, usd, tokens) => {
  const { runId, spender } = await newRun();
  const spenders = await Promise.all([...'abcdefgh'].map((id) => spender(id)));
  const reserveAll = async () =>
    (
      await Promise.all(spenders.map((one) => store.charges.reserve(one, { model: 'm', lab: 'l', usd, tokens })))
    ).filter(Boolean);
  const granted = await reserveAll();
  expect(granted).toHaveLength(3);

  const used = { usage: { input: 10, cached: 4, cacheWrite: 0, output: 10 }, usd: usd && 0.02 };
  for (const id of [...granted, ...granted]) await store.charges.settle(id!, used);
  expect((await store.view(runId)).spend).toMatchObject({
    usd: expect.closeTo(usd ? 0.06 : 0),
    unpricedTokens: usd ? 0 : 60,
    lines: [{ requests: 3, input: 30, cached: 12, output: 30 }],
  });
  expect(await reserveAll()).toHaveLength(3);
});

test('a request whose worker died counts at its worst case', async () => {
  const { runId, spender } = await newRun();
  await store.charges.reserve(await spender(), { model: 'm', lab: 'l', usd: 0.4, tokens: 1 });
  expect((await store.view(runId)).usd).toBe(0);
  await store.charges.writeOff(runId, 'a');
  expect((await store.view(runId)).usd).toBe(0.4);
});

test.each(['before', 'after'])(
  'a reply whose charge a restore took away, %s it was settled, is not stored',
  async (when) => {
    const { runId, claim } = await newRun();
    const held = await claim();
    await held.append([said('Begin.')], WORKING);
    const reply = { kind: 'message', message: { role: 'assistant', text: 'Done.', calls: [] } } as any;
    const unreserved = await backUp(url, runId);
    const id = await store.charges.reserve(held.spender('code'), { model: 'm', lab: 'l', usd: 0.4, tokens: 1 });
    const unsettled = await backUp(url, runId);
    const settle = () =>
      store.charges.settle(id!, { usage: { input: 1, cached: 0, cacheWrite: 0, output: 1 }, usd: 0.1 });

    if (when === 'before') await unreserved.restore().then(settle);
    else await settle().then(unsettled.restore);
    await expect(held.append([reply], WORKING)).rejects.toMatchObject({ name: 'Mismatch' });
    await unsettled.restore().then(settle);
    await held.append([reply], WORKING);
    expect((await claim()).entries).toHaveLength(2);
  },
);

test('a journal that was read before is read right after a restore, however far it has grown again', async () => {
  const { runId } = await newRun();
  const warn = (...texts: string[]) =>
    store.journal.append(
      runId,
      keyed(
        'step',
        texts.map((text) => ({ type: 'warned', warnings: [text] })),
      ),
    );
  const read = async () => (await store.journal.read(runId)).flatMap((event: any) => event.warnings.splice(0)).join('');
  await warn('a');
  const dump = await backUp(url, runId);
  expect(await read()).toBe('a');
  await warn('b', 'c');
  expect(await read()).toBe('abc');
  for (const since of ['xc', 'yzc', '']) {
    await dump.restore();
    await warn(...since);
    expect(await read()).toBe(`a${since}`);
  }
});
