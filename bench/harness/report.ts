import { columns } from '../../client/cli/terminal/layout';
import type { Figures } from './figures';
import { GOALS, holds } from './goals';

const goals = Object.assign({}, ...Object.values(GOALS)) as (typeof GOALS)[string];

/** The figures that have a goal come first. */
function inOrder(figures: Figures): [string, number | Error][] {
  return Object.entries(figures)
    .sort(([a], [b]) => Number(b in goals) - Number(a in goals))
    .map(([key, value]) => [key, value ?? new Error('It cannot be measured on this system.')]);
}

const rounded = (value: number): number => Number(value.toFixed(3));

export function asJson(figures: Figures): string {
  const all = inOrder(figures);
  const values = all.map(([key, value]) => [key, typeof value === 'number' ? rounded(value) : null]);
  const reasons = all.flatMap(([key, value]) => (typeof value === 'number' ? [] : [[key, value.message]]));
  return JSON.stringify({ ...Object.fromEntries(values), reasons: Object.fromEntries(reasons) }, null, 2);
}

export function asTable(figures: Figures): string {
  const rows = inOrder(figures).map(([key, value]) => {
    const goal = goals[key];
    if (typeof value !== 'number') return [key, 'null', goal?.join(' ') ?? '', value.message];
    return [key, `${rounded(value)}`, goal?.join(' ') ?? '', goal ? (holds(value, goal) ? 'holds' : 'MISSED') : ''];
  });
  return columns([['Figure', 'Measured', 'Goal', ''], ...rows]).join('\n');
}
