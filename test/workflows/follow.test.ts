import { Config } from '../../domain/config';
import type { RunInput } from '../../domain/questions/signals';
import { septet } from '../../workflows';
import { ContinueAsNew, Execution } from './temporal';
import { Dice, World } from './world';

jest.mock('@temporalio/workflow', () => jest.requireActual('./temporal'));

test('a day of following with no news takes no step but its looks, and keeps each history small', async () => {
  const { every } = Config.parse({}).follow;
  const world = new World(new Dice(1));
  let rested = 0;
  const look = async () => ({
    value: (rested += every) > 24 * 3_600_000 ? { ended: 'merged' } : { restMs: every },
    mark: { events: world.events.length },
  });

  const lengths: number[] = [];
  let input: RunInput | undefined = { runId: 'run', title: 'Follow', host: 'host', kind: 'follow', approvedBy: 'me' };
  while (input) {
    const [given, execution]: [RunInput, Execution] = [
      input,
      new Execution(`e${lengths.length}`, { ...world.activities, look }),
    ];
    execution.start(() => septet(given));
    for (await execution.settle(); !execution.ended; await execution.settle()) execution.ready.shift()!();
    lengths.push(execution.historyLength);
    const { error } = execution.ended;
    input = error instanceof ContinueAsNew ? (error.input as RunInput) : undefined;
  }

  expect([world.record.end?.status, world.deeds]).toEqual(['merged', []]);
  expect(world.events.map(({ type }) => type)).toEqual(['begun', 'ended']);
  expect(lengths.length).toBeGreaterThan(1);
  expect(Math.max(...lengths)).toBeLessThan(1050);
});
