import { toolsOfSeat } from '../../../activities/seats/seat-tools';
import { Config } from '../../../domain/config';
import { SEATS } from '../../../domain/models/seats';
import { portableTool } from '../../../lib/gateway/schemas';
import { specOf } from '../../../lib/tools/calls';
import { schemaComplaints } from '../../support/providers/schema-rules';
import { DIALECTS, rig } from './rig';

const portable = (parameters: Record<string, unknown>): any =>
  portableTool({ name: 't', description: '', parameters }).parameters;
const field = (schema: unknown): unknown => portable({ type: 'object', properties: { a: schema } }).properties.a;

/** What schema generators write: Pydantic, zod and others. */
const STRANGE = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  $defs: {
    Node: {
      type: 'object',
      properties: { name: { const: 'n' }, children: { type: 'array', items: { $ref: '#/$defs/Node' } } },
    },
  },
  oneOf: [
    { properties: { kind: { const: 'tree' }, root: { $ref: '#/$defs/Node' } }, required: ['kind', 'root', 'ghost'] },
    {
      properties: { kind: { const: 'list' }, pattern: { type: ['array', 'null'] }, n: { enum: [1, 2] } },
      required: ['kind'],
    },
  ],
};

test("every provider takes every seat's real tools, and a stranger's", async () => {
  const { at, ask } = await rig(Object.fromEntries(DIALECTS.map((name) => [name, name])));
  const real = SEATS.flatMap((seat) => toolsOfSeat(seat, Config.parse({}), {}).map(specOf));
  const tools = [
    ...new Map(real.map((tool) => [tool.name, tool])).values(),
    { name: 'odd', description: '', parameters: STRANGE },
  ];
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(['shell', 'submit_plan', 'submit_report']));
  await Promise.all(DIALECTS.map((name) => ask({ models: [name], tools })));
  expect(DIALECTS.flatMap((name) => at[name]!.refusals)).toEqual([]);
  for (const strict of ['xai', 'llamacpp', 'gemini'] as const)
    expect([...schemaComplaints(strict, { tools })]).not.toEqual([]);
});

test.each([
  [
    { type: 'string', pattern: '\\S', description: 'A command.' },
    { type: 'string', description: 'A command.' },
  ],
  [
    { type: 'string', pattern: '^[a-z]+$', maxLength: 9 },
    { type: 'string', description: '(must match: "^[a-z]+$"; most characters: 9)' },
  ],
  [
    { type: 'integer', exclusiveMinimum: 0, maximum: 2 ** 53 - 1 },
    { type: 'integer', minimum: 1 },
  ],
  [
    { type: 'number', exclusiveMinimum: 0 },
    { type: 'number', description: '(above: 0)' },
  ],
  [
    { type: 'integer', enum: [1, 2] },
    { type: 'integer', description: '(one of: [1,2])' },
  ],
  [{ type: ['string', 'null'] }, { anyOf: [{ type: 'string' }, { type: 'null' }] }],
  [
    { allOf: [{ properties: { b: true }, required: ['b'] }, { properties: { c: {} } }] },
    { type: 'object', properties: { b: {}, c: {} }, required: ['b'] },
  ],
  [{ $ref: 'https://example.test/schema' }, {}],
])('%j is sent as %j', (given, sent) => expect(field(given)).toEqual(sent));

test('choices at the top become one object, and references are written out once', () => {
  expect(portable(STRANGE)).toMatchObject({
    required: ['kind'],
    properties: {
      kind: { anyOf: [{ enum: ['tree'] }, { enum: ['list'] }] },
      root: { properties: { name: { enum: ['n'] }, children: { type: 'array', items: {} } } },
      pattern: { anyOf: [{ type: 'array' }, { type: 'null' }] },
    },
  });
});

test('references that multiply stay small', () => {
  const next = (n: number): object => ({ $ref: `#/$defs/${n + 1}` });
  const $defs = Array.from({ length: 40 }, (_, n) => ({
    properties: { a: next(n), b: next(n), c: { anyOf: [next(n), next(n)] } },
  }));
  expect(JSON.stringify(portable({ $defs, ...next(-1) })).length).toBeLessThan(100_000);
});
