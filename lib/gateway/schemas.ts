// Providers that enforce a tool's schema while decoding each take another part of JSON Schema, and refuse or misread
// the rest: xAI matches a `pattern` against the whole string, llama.cpp wants it anchored and cannot count far, Gemini
// knows no `exclusiveMinimum`, `const` or `$ref`. So only what all take is sent, and other rules are put into words.
// Nothing is made stricter, and whoever runs the tool still checks its arguments.
import type { ToolSpec } from '../../domain/models/conversation';

type Schema = Record<string, unknown>;

const TYPES = ['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'];
/** References may form a circle, or multiply. Past these limits a value may be anything. */
const MAX_DEPTH = 24;
const MAX_REFERENCES = 500;

const IN_WORDS: Record<string, string> = {
  pattern: 'must match',
  format: 'format',
  minLength: 'fewest characters',
  maxLength: 'most characters',
  minItems: 'fewest items',
  maxItems: 'most items',
  exclusiveMinimum: 'above',
  exclusiveMaximum: 'below',
  multipleOf: 'a multiple of',
  uniqueItems: 'unique items',
  enum: 'one of',
  default: 'default',
};

export function portableTool({ name, description, parameters }: ToolSpec): ToolSpec {
  const schema = new Simplifier(parameters).simplify(parameters, []);
  // Every provider wants one object at the top.
  const branches = schemasIn(schema.anyOf);
  if (branches.length === 0) return { name, description, parameters: { properties: {}, ...schema, type: 'object' } };
  const properties: Record<string, Schema[]> = Object.create(null);
  for (const [key, value] of branches.flatMap((branch) => Object.entries(asSchema(branch.properties)))) {
    (properties[key] ??= []).push(asSchema(value));
  }
  const required = Object.keys(properties).filter((key) => branches.every((it) => listIn(it.required).includes(key)));
  const joined = Object.fromEntries(Object.entries(properties).map(([key, choices]) => [key, anyOf(choices)]));
  return {
    name,
    description,
    parameters: { type: 'object', properties: joined, ...(required.length && { required }) },
  };
}

class Simplifier {
  private referencesLeft = MAX_REFERENCES;

  constructor(private readonly root: Schema) {}

  /** `path` has an entry for each level above: the reference that led there, if any. */
  simplify(given: unknown, path: unknown[]): Schema {
    if (path.length > MAX_DEPTH) return {};
    const { schema, references } = this.flatten(asSchema(given), path.flat());
    const below = [...path, references];
    const { anyOf: any, oneOf: one, description, ...rest } = schema;
    const choices = any ?? one ?? (Array.isArray(rest.type) ? rest.type.map((type) => ({ type })) : undefined);
    if (!Array.isArray(choices)) return this.single(schema, below);
    // Kimi and Gemini allow nothing beside `anyOf`. Choices within choices multiply what they share, as references do.
    const shared = (): Schema => (this.referencesLeft-- > 0 ? rest : {});
    const described = (n: number): Schema => (n === 0 && description ? { description } : {});
    return anyOf(choices.map((it, n) => this.simplify({ ...merge(shared(), asSchema(it)), ...described(n) }, below)));
  }

  /** With what `$ref` and `allOf` stand for written in their place. */
  private flatten({ $ref, allOf, ...own }: Schema, seen: unknown[]): { schema: Schema; references: unknown[] } {
    const references = typeof $ref === 'string' ? [$ref] : [];
    const parts = [...references.filter((it) => !seen.includes(it)).map((it) => this.target(it)), ...schemasIn(allOf)];
    let schema: Schema = {};
    for (const part of parts) {
      if (this.referencesLeft-- <= 0) break;
      const inner = this.flatten(part, [...seen, $ref]);
      schema = merge(schema, inner.schema);
      references.push(...(inner.references as string[]));
    }
    return { schema: merge(schema, own), references };
  }

  private target(reference: string): Schema {
    const [anchor, ...steps] = reference.split('/').map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
    const inside = (value: unknown, step: string): unknown => (value as Schema | undefined)?.[step];
    return anchor === '#' ? asSchema(steps.reduce(inside, this.root)) : {};
  }

  private single(given: Schema, path: unknown[]): Schema {
    const rules: Schema = { ...given, ...('const' in given && { enum: [given.const] }) };
    const isText =
      Array.isArray(rules.enum) && rules.enum.length > 0 && rules.enum.every((it) => it && typeof it === 'string');
    const implied = isText ? 'string' : rules.properties ? 'object' : rules.items ? 'array' : undefined;
    const type = TYPES.find((it) => it === rules.type) ?? implied;
    const kept: Schema = { type };
    const keep = (key: string, value: unknown, from = key): void => {
      kept[key] = value;
      delete rules[from];
    };

    if (isText && type === 'string') keep('enum', rules.enum);
    for (const key of ['minLength', 'minItems']) if (rules[key] === 1) keep(key, 1);
    if (type === 'integer') {
      const { exclusiveMinimum: above, exclusiveMaximum: below } = rules;
      if (typeof above === 'number') keep('minimum', Math.floor(above) + 1, 'exclusiveMinimum');
      if (typeof below === 'number') keep('maximum', Math.ceil(below) - 1, 'exclusiveMaximum');
    }
    for (const key of ['minimum', 'maximum']) {
      if (typeof rules[key] === 'number' && Math.abs(rules[key]) < 2 ** 31) kept[key] ??= rules[key];
    }
    if (type === 'array') {
      const tuple = [...listIn(rules.prefixItems), ...listIn(rules.items)];
      kept.items = this.simplify(tuple.length > 0 ? { anyOf: tuple } : rules.items, path);
    }
    if (type === 'object') Object.assign(kept, this.members(rules, path));
    kept.description = described(rules);
    return Object.fromEntries(Object.entries(kept).filter(([, value]) => value !== undefined));
  }

  private members(
    { properties, required, additionalProperties: more, patternProperties }: Schema,
    path: unknown[],
  ): Schema {
    const entries = Object.entries(asSchema(properties)).map(([key, value]) => [key, this.simplify(value, path)]);
    const needed = entries.map(([key]) => key).filter((key) => listIn(required).includes(key));
    return {
      properties: properties ? Object.fromEntries(entries) : undefined,
      required: needed.length > 0 ? needed : undefined,
      additionalProperties: patternProperties ? true : typeof more === 'object' ? this.simplify(more, path) : more,
    };
  }
}

function described(rules: Schema): string | undefined {
  // zod's check that text is not blank, which goes without saying.
  const said = Object.keys(IN_WORDS).filter((key) => rules[key] !== undefined && rules[key] !== '\\S');
  const words = said.map((key) => `${IN_WORDS[key]}: ${JSON.stringify(rules[key])}`).join('; ');
  return (
    [typeof rules.description === 'string' && rules.description, words && `(${words})`].filter(Boolean).join(' ') ||
    undefined
  );
}

function anyOf(choices: Schema[]): Schema {
  const flat = choices.flatMap((choice) => (choice.anyOf ? schemasIn(choice.anyOf) : [choice]));
  const distinct = [...new Map(flat.map((choice) => [JSON.stringify(choice), choice])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}

function merge(a: Schema, b: Schema): Schema {
  return {
    ...a,
    ...b,
    ...(Boolean(a.properties && b.properties) && {
      properties: { ...asSchema(a.properties), ...asSchema(b.properties) },
    }),
    required: [...listIn(a.required), ...listIn(b.required)],
  };
}

function asSchema(value: unknown): Schema {
  return typeof value === 'object' && value && !Array.isArray(value) ? (value as Schema) : {};
}

function listIn(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function schemasIn(value: unknown): Schema[] {
  return listIn(value).map(asSchema);
}
