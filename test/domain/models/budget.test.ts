import fc from 'fast-check';
import { outputBudget } from '../../../domain/models/budget';
import { cases } from './budget-cases.json';

test.each(cases)('$input gives $budget', ({ input, budget }) => {
  expect(outputBudget(input)).toBe(budget);
});

test.each([
  [{ requested: ['4096', NaN, Infinity, true, [1]], cap: 100 }, 100],
  [{ requested: [], cap: 100, tokensPerSecond: 45 }, 100],
  [{ requested: [], cap: 100, deadlineSeconds: 1 }, 100],
  [{ requested: [], cap: 100, tokensPerSecond: 2.5, deadlineSeconds: 3 }, 7],
  [{ requested: [], cap: 100, tokensPerSecond: 45, deadlineSeconds: 0 }, 1],
])('%j gives %d', (input, budget) => {
  expect(outputBudget(input)).toBe(budget);
});

test('a budget is a positive integer that nothing raises', () => {
  const count = fc.integer({ min: 1, max: 1e6 });
  const rate = fc.option(fc.double({ min: 0.01, max: 1e4, noNaN: true }), { nil: undefined });
  fc.assert(
    fc.property(
      count,
      fc.array(fc.anything()),
      count,
      rate,
      rate,
      (asked, others, cap, tokensPerSecond, deadlineSeconds) => {
        const budget = outputBudget({ requested: [...others, asked], cap, tokensPerSecond, deadlineSeconds });
        return Number.isInteger(budget) && budget >= 1 && budget <= asked && budget <= cap;
      },
    ),
    { seed: 4 },
  );
});
