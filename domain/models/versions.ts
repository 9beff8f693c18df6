// A line is a model's id with `*` for its version: claude-sonnet-5-5 and claude-sonnet-5-6 are both claude-sonnet-*.
import type { ModelFacts, ModelList } from './catalogue';

const VERSION = /\d+([.-]\d{1,2}(?![\da-z]))?/;
const SNAPSHOT = /-(\d{4}|\d{8}|\d{4}-\d\d-\d\d)$/;

export function lineOf(id: string): string {
  const undated = id.replace(SNAPSHOT, '');
  const name = undated.lastIndexOf('/') + 1;
  if (VERSION.test(undated.slice(name))) return undated.slice(0, name) + undated.slice(name).replace(VERSION, '*');
  return undated === id ? id : `${undated}-*`;
}

/** The newest model of a line. One that is due to be withdrawn is chosen only if all are. */
export function newestOf(line: string, list: ModelList): string | undefined {
  if (!line.includes('*')) return undefined;
  const ranked = [...list]
    .filter(([id]) => lineOf(id) === line)
    .map(([id, facts]) => ({ id, rank: rankOf(id, facts) }));
  return ranked.sort((a, b) => compare(b.rank, a.rank))[0]?.id;
}

/** The model that has replaced this one, which the list need no longer hold. */
export function successorOf(id: string, list: ModelList): string | undefined {
  const newest = newestOf(lineOf(id), new Map([[id, { retires: 'gone' }], ...list]));
  if (!newest || [id, id.replace(SNAPSHOT, '')].includes(newest)) return undefined;
  return versionOf(newest) < versionOf(id) ? undefined : newest;
}

/** A snapshot's date may lack the year, so the day of listing counts first. */
function rankOf(id: string, { retires, created = 0 }: ModelFacts): number[] {
  const snapshot = Number(SNAPSHOT.exec(id)?.[1]?.replaceAll('-', '') ?? 0);
  // A dated id with its year only pins the model that the plain id names.
  return [retires ? 0 : 1, versionOf(id), created, snapshot > 9999 ? -1 / snapshot : snapshot];
}

/** Read as a decimal, as labs mean it: grok-4.20 came before grok-4.7. */
function versionOf(id: string): number {
  const name = id.replace(SNAPSHOT, '').replace(/^.*\//, '');
  return Number(VERSION.exec(name)?.[0].replace('-', '.') ?? 0);
}

function compare(a: number[], b: number[]): number {
  return a.map((value, n) => value - b[n]!).find(Boolean) ?? 0;
}
