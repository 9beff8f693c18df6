import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { z } from 'zod';
import { Config } from '../../domain/config';
import { PRESETS } from '../../domain/models/presets';
import { defaultModels } from '../../domain/models/providers';
import { formTeam } from '../../domain/models/team';
import { parseYaml } from '../../infra/yaml';

const read = (name: string) => readFileSync(join(__dirname, '../../docs', name), 'utf8');
const page = read('configuration.md');

/** Each key with its default, if the schema has one. Tables of variables are values, not sections. */
function keysOf(schema: any, path: string): [string, unknown][] {
  if (schema.oneOf) return schema.oneOf.flatMap((option: unknown) => keysOf(option, path));
  if (schema.properties) {
    return Object.entries(schema.properties).flatMap(([key, it]) => keysOf(it, path ? `${path}.${key}` : key));
  }
  if (schema.items?.oneOf) return keysOf(schema.items, `${path}[]`);
  if (schema.additionalProperties && !/(env|headers)$/i.test(path))
    return keysOf(schema.additionalProperties, `${path}.NAME`);
  return [[path, schema.default]];
}

test('the page lists exactly the keys of the schema, with their defaults', () => {
  // An entry is "- `key`, `key` (default): meaning". A default in backticks is the schema's.
  const entries = page.slice(page.indexOf('\n## Keys')).matchAll(/^- `(.+?)`(?: \((?:`(.+?)`|.+?)\))?: /gm);
  const listed = [...entries].flatMap(([, keys, value]) =>
    keys!.split('`, `').map((key) => [key, value && parse(value)] as const),
  );
  const schema = z.toJSONSchema(Config, {
    io: 'input',
    // zod leaves out the default of a value that is transformed.
    override({ zodSchema: { _zod }, jsonSchema }) {
      if (_zod.def.type === 'default') jsonSchema.default = _zod.def.defaultValue;
    },
  });
  expect(new Map(listed)).toEqual(new Map(keysOf(schema, '')));
});

test('the page on providers names every preset and every default model', () => {
  for (const name of [...Object.keys(PRESETS), ...Object.keys(defaultModels({ OPENROUTER_API_KEY: 'k' }))]) {
    expect(read('providers.md')).toContain(`\`${name}\``);
  }
});

test('the example gives a team with no warning', () => {
  const config = parseYaml(/```yaml\n(.*?)```/s.exec(page)![1]!, Config, 'example');
  const team = formTeam(config, { DEEPSEEK_API_KEY: 'k', ANTHROPIC_API_KEY: 'k', OPENAI_API_KEY: 'k' });
  expect(team).toMatchObject({ seats: { code: ['coder', 'spare'] }, warnings: [] });
});
