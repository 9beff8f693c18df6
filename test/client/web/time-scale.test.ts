import fc from 'fast-check';
import { around, stackRows, timeScale } from '../../../client/web/page/time-scale';

const MINUTE = 60_000;
const spans = fc.array(
  fc.tuple(fc.nat(1000), fc.nat(200)).map(([from, length]) => ({ from, to: from + length })),
  { maxLength: 20 },
);

test('a night without work takes a small part of the timeline', () => {
  const work = [
    { from: 0, to: 10 * MINUTE },
    { from: 610 * MINUTE, to: 620 * MINUTE },
  ];
  const { at, pauses } = timeScale(work, { from: 0, to: 620 * MINUTE });

  expect(pauses).toEqual([{ from: 10 * MINUTE, to: 610 * MINUTE }]);
  expect(at(610 * MINUTE) - at(10 * MINUTE)).toBeLessThan(0.1);
  expect(at(10 * MINUTE)).toBeCloseTo(1 - at(610 * MINUTE));
});

test('a run that has only just started has a scale', () => {
  expect(timeScale([], { from: 5, to: 5 }).at(5)).toBe(0);
});

test('time runs from the left edge to the right one and never back', () => {
  const property = fc.property(spans, fc.nat(1200), fc.nat(1200), (work, a, b) => {
    const { at } = timeScale(work, { from: 0, to: 1200 });
    expect([at(0), at(1200)]).toEqual([0, 1]);
    expect(at(Math.min(a, b))).toBeLessThanOrEqual(at(Math.max(a, b)));
  });
  fc.assert(property, { seed: 1 });
});

test('a bar leaves out the waits that it lasted through, and no others', () => {
  const waits = [
    { from: 0, to: 15 },
    { from: 20, to: 30 },
    { from: 40, to: 50 },
  ];
  expect(around({ from: 10, to: 50 }, waits)).toEqual([
    { from: 10, to: 20 },
    { from: 30, to: 40 },
  ]);
  expect(around({ from: 16, to: 25 }, waits)).toEqual([{ from: 16, to: 25 }]);
});

test('only spans that overlap get rows of their own', () => {
  const work = [
    { from: 0, to: 10 },
    { from: 2, to: 5 },
    { from: 3, to: 12 },
    { from: 5, to: 8 },
    { from: 12, to: 13 },
  ];
  expect(stackRows(work)).toEqual([0, 1, 2, 1, 0]);
});
