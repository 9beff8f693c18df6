import { isDeepStrictEqual } from 'node:util';
import { ToolError } from '../../../domain/errors';
import { isObject, type Fields } from './json';
import type { Habits } from './types';
import { NOTHING, type Schema } from './values';

export const words = (text: string): string[] => text.trim().split(/\s+/);

/** Words for the person, or for another agent's approval prompt. */
const REMARKS = new Set(
  words(`
    description desc explanation reason reasoning justification rationale purpose intent goal why thought thoughts
    thinking comment note notes summary title label instruction instructions taskprogress toolaction toolsummary
    requiresapproval requireuserapproval securityrisk risklevel safetoautorun prefixrule waitforprevious`),
);
const PLACES = ['path', 'cwd', 'glob'];

/** So that `filePath`, `file_path` and `-file-path` are one name. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^a-z\d]/g, '');
}

/** Gives each key Septet's name for it, and drops those that say nothing. Unknown ones that do say something stay. */
export function ownKeys(given: Fields, { properties = {} }: Schema, { keys = {}, harmless = [] }: Habits): Fields {
  const names = new Map(
    [...Object.keys(properties), ...Object.keys(keys)].flatMap((own) =>
      [own, ...(keys[own] ?? [])].map((name) => [plainName(name), own]),
    ),
  );
  const dropped = new Set(harmless.map(plainName));
  const found = new Map<string, unknown>();
  for (const [key, value] of Object.entries(given)) {
    const name = plainName(key);
    const own = names.get(name);
    if (value === null || (!own && (isBlank(value) || REMARKS.has(name) || dropped.has(name)))) continue;
    const earlier = found.get(own ?? key);
    if (isBlank(earlier)) found.set(own ?? key, value);
    else if (!isBlank(value) && !isDeepStrictEqual(earlier, value)) {
      throw new ToolError(`Nothing was done: ${own} is given twice, once as ${key}, with different values.`);
    }
  }
  return Object.fromEntries(found);
}

/** Some models fill in every optional argument, with "", [], "null" or a 0 that cannot be meant. */
export function withoutBlanks(args: Fields, schema: Schema, { mayBeEmpty = [] }: Habits): Fields {
  const isFiller = (key: string, value: unknown): boolean => {
    if (value === undefined) return true;
    if (schema.required?.includes(key) || mayBeEmpty.includes(key)) return false;
    const property = schema.properties?.[key];
    const { minimum = 0, exclusiveMinimum = -1 } = property?.anyOf?.[0] ?? property ?? {};
    if (value === 0) return minimum > 0 || exclusiveMinimum >= 0;
    return isBlank(value) || (PLACES.includes(key) && typeof value === 'string' && NOTHING.test(value));
  };
  return Object.fromEntries(Object.entries(args).filter(([key, value]) => !isFiller(key, value)));
}

export function isBlank(value: unknown): boolean {
  const isEmpty = (Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0;
  return value === undefined || value === '' || isEmpty;
}
