import { weigh } from '../../../activities/seats/duties/weighing';
import { recordOf } from '../../../domain/run/record';

const vacuous = { kind: 'test', test: 'asserts nothing' };
const lines = { kind: 'lines', path: 'a.js', from: 1, to: 2 };
const trials: any = {
  before: async (evidence) => new Map(evidence.includes(vacuous) ? [[vacuous.test, 'passed']] : []),
};

function weighed(evidence: object[], { id = 'A', seen = [], earlier = [], missing }: any = {}): Promise<any> {
  const context: any = { record: recordOf([{ type: 'validated', criteria: earlier }] as any), seen: () => seen };
  return weigh(context, trials, { criterion: { id }, claim: { missing }, evidence } as any);
}

test('lines of code cannot take the place of a refused test, in that round or a later one', async () => {
  const { problems: seen } = await weighed([vacuous, lines]);
  expect(seen).toEqual([expect.stringContaining('proves nothing new')]);
  const needsMore = { problems: [expect.stringContaining('needs a test or a command')] };
  expect(await weighed([lines], { seen })).toEqual(needsMore);

  const sentBack = await weighed([], { seen, missing: 'A real test.' });
  expect(await weighed([lines], { earlier: [sentBack] })).toEqual(needsMore);
  expect(await weighed([lines], { id: 'B', seen, earlier: [sentBack] })).toEqual({ id: 'B', evidence: [lines] });
});

test('lines still prove a document that was only missing', async () => {
  const earlier = [await weighed([], { missing: 'The README.' })];
  expect(await weighed([lines], { earlier })).toEqual({ id: 'A', evidence: [lines] });
});
