// What each provider refuses in a tool's schema, from its documents and its users' reports.
import type { Dialect } from './streams';

const UNKNOWN_TO_GEMINI = [
  '$schema',
  '$ref',
  '$defs',
  'const',
  'exclusiveMinimum',
  'exclusiveMaximum',
  'propertyNames',
  'patternProperties',
  'allOf',
];

export function* schemaComplaints(dialect: Dialect, body: any): Generator<string> {
  const gemini = dialect === 'gemini' || /gemini/.test(body.model);
  const grok = dialect === 'xai' || /grok/.test(body.model);
  for (const tool of body.tools ?? []) {
    const top = tool.input_schema ?? tool.parameters ?? tool.function.parameters;
    if (top.type !== 'object') yield 'schema must be a JSON Schema of \'type: "object"\'';
    if (top.anyOf ?? top.oneOf ?? top.allOf)
      yield 'input_schema does not support oneOf, allOf, or anyOf at the top level';
    for (const schema of schemasIn(top)) {
      const unanchored = schema.pattern !== undefined && !/^\^.*\$$/.test(schema.pattern);
      if (schema.type === 'array' && !schema.items && (gemini || dialect === 'openai'))
        yield 'array schema missing items';
      if (dialect === 'kimi' && schema.anyOf && schema.type)
        yield 'when using anyOf, type should be defined in anyOf items';
      // The real one takes this, and then lets the model write only what the pattern matches whole.
      if (grok && unanchored) yield `The pattern ${schema.pattern} is matched against the whole string.`;
      if (dialect === 'llamacpp' && unanchored) yield "Pattern must start with '^' and end with '$'";
      if (dialect === 'llamacpp' && Math.max(schema.maxLength ?? 0, schema.maxItems ?? 0) >= 2000) {
        yield 'number of repetitions exceeds sane defaults';
      }
      if (!gemini) continue;
      for (const key of UNKNOWN_TO_GEMINI) if (key in schema) yield `Unknown name "${key}": Cannot find field.`;
      if (Array.isArray(schema.type)) yield 'Proto field is not repeating, cannot start list.';
      if (schema.enum?.some((value: unknown) => typeof value !== 'string')) yield 'Invalid value at enum (TYPE_STRING)';
      if (schema.required?.some((key: string) => !schema.properties?.[key])) yield 'required: property is not defined';
    }
  }
}

function* schemasIn(schema: any): Generator<any> {
  if (typeof schema !== 'object' || !schema) return;
  yield schema;
  const { properties = {}, $defs = {}, anyOf = [], oneOf = [], allOf = [], items, additionalProperties } = schema;
  const inner = [
    ...Object.values(properties),
    ...Object.values($defs),
    anyOf,
    oneOf,
    allOf,
    items,
    additionalProperties,
  ];
  for (const each of inner.flat()) yield* schemasIn(each);
}
