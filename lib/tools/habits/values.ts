import { isObject, parseLoosely, type Fields } from './json';

/** What is read of a JSON Schema. One from an MCP server may hold anything in these places. */
export interface Schema {
  type?: string | string[];
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  const?: unknown;
  minimum?: number;
  exclusiveMinimum?: number;
  $ref?: string;
}

const MAX_NESTED_CHOICES = 4;
const NUMBER = /^-?\d+(\.\d+)?$/;
/** How XML-style calls, whose values are all text, say that there is none. */
export const NOTHING = /^(null|none|undefined)?$/i;

/**
 * Gives a value the type that its schema asks for, where it is only written another way: a number, a boolean, a list
 * or an object as text, one object for a list of them, and null for absent. Anything else stays, to be refused.
 */
export function readValue(given: unknown, schema: Schema, root = schema): unknown {
  const choices = choicesOf(schema, root);
  if (choices.some(({ type }) => type === undefined)) return given;
  const value = choices.some((choice) => fits(given, choice)) ? given : converted(given, choices);
  const fitting = choices.filter((choice) => fits(value, choice));
  if (fitting.length === 0) return given;
  if (isObject(value)) return readFields(value, fitting, root);
  const items = { anyOf: fitting.map((choice) => choice.items ?? {}) };
  return Array.isArray(value) ? value.map((item) => readValue(item, items, root)) : value;
}

export function asBoolean(value: unknown): unknown {
  return readValue(value, { type: 'boolean' });
}

export function asNumber(value: unknown): unknown {
  return readValue(value, { type: 'number' });
}

function readFields(fields: Fields, choices: Schema[], root: Schema): Fields {
  const entries = Object.entries(fields).flatMap(([key, value]) => {
    const anyOf = choices.flatMap(({ properties }) => (isObject(properties?.[key]) ? [properties[key]] : []));
    if (anyOf.length === 0) return [[key, value]];
    const isRequired = choices.every(({ required }) => Array.isArray(required) && required.includes(key));
    const saysNothing = value === null || (typeof value === 'string' && NOTHING.test(value));
    const isValue = choicesOf({ anyOf }, root).some((choice) => choice.type === undefined || fits(value, choice));
    return saysNothing && !isValue && !isRequired ? [] : [[key, readValue(value, { anyOf }, root)]];
  });
  return Object.fromEntries(entries) as Fields;
}

function converted(given: unknown, choices: Schema[]): unknown {
  const value = typeof given === 'string' ? fromText(given.trim()) : given;
  const wantsList = !choices.some((choice) => fits(value, choice)) && choices.some(({ type }) => type === 'array');
  return wantsList && isObject(value) ? [value] : value;
}

function fromText(text: string): unknown {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  // An id of twenty digits would come out as another.
  if (NUMBER.test(text)) return Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : text;
  try {
    return /^[[{]/.test(text) ? parseLoosely(text) : text;
  } catch {
    return text;
  }
}

function fits(value: unknown, schema: Schema): boolean {
  if ('const' in schema && schema.const !== value) return false;
  if (schema.type === 'integer') return Number.isInteger(value);
  return schema.type === (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

/** The schemas of one type each that a value may follow. One with no type takes anything. */
function choicesOf(schema: Schema | undefined, root: Schema, depth = 0): Schema[] {
  if (!isObject(schema) || depth > MAX_NESTED_CHOICES) return [{}];
  const { $ref, type, anyOf, oneOf }: Schema = schema;
  if (Array.isArray(type)) return type.map((each) => ({ ...schema, type: each }));
  if (type) return [schema];
  const listed = typeof $ref === 'string' ? [pointedAt($ref, root)] : (anyOf ?? oneOf);
  return Array.isArray(listed) ? listed.flatMap((choice) => choicesOf(choice, root, depth + 1)) : [{}];
}

function pointedAt(pointer: string, root: Schema): Schema | undefined {
  const [start, ...steps] = pointer.split('/');
  const found = steps.reduce<unknown>((at, step) => (isObject(at) ? at[step] : undefined), root);
  return start === '#' && isObject(found) ? found : undefined;
}
