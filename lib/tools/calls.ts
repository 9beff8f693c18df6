// Every call, in a seat or over MCP, is read here. Models are trained on other agents' tools and bring those habits
// along, so a call is taken wherever its meaning is plain. What is left is checked as strictly as ever.
import { z } from 'zod';
import { ToolError } from '../../domain/errors';
import type { ToolSpec } from '../../domain/models/conversation';
import { clip } from '../../domain/text/text';
import { COMMAND_HABITS } from './habits/commands';
import { FILE_HABITS, fromEditorCall } from './habits/files';
import { isObject, parseLoosely, type Fields } from './habits/json';
import { ownKeys, plainName, withoutBlanks } from './habits/keys';
import type { Habits } from './habits/types';
import { readValue, type Schema } from './habits/values';
import type { Call, Tool, ToolResult } from './types';

const HABITS = new Map(Object.entries({ ...FILE_HABITS, ...COMMAND_HABITS, read_messages: {} as Habits }));
const WRAPPERS = ['arguments', 'args', 'parameters', 'params', 'input', 'tool_input'];
const schemas = new WeakMap<z.ZodType, Fields>();

export function specOf(tool: Tool): ToolSpec {
  return { name: tool.name, description: tool.description, parameters: schemaOf(tool) };
}

/** The tool of that name, or the only one that another spelling or another agent's name can mean. */
export function findTool<T extends Tool>(tools: T[], name: string): T | undefined {
  const exact = tools.find((tool) => tool.name === name);
  if (exact) return exact;
  const plain = plainToolName(name);
  const meant = tools.filter((tool) =>
    [tool.name, ...(HABITS.get(tool.name)?.names ?? [])].map(plainName).includes(plain),
  );
  return meant.length === 1 ? meant[0] : undefined;
}

/** `written` is the arguments, as JSON text or parsed. The model's mistakes throw a `ToolError`. */
export async function callTool(tools: Tool[], name: string, written: unknown, call: Call): Promise<ToolResult> {
  const { tool, args, ignored } = readCall(tools, name, written);
  const parsed = tool.parameters.safeParse(args);
  if (!parsed.success) throw new ToolError(`Wrong arguments for ${tool.name}:\n${z.prettifyError(parsed.error)}`);
  const result = await tool.run(parsed.data, call);
  return ignored ? { ...result, text: `${result.text.trimEnd()}\n[Ignored: ${ignored}]` } : result;
}

function readCall(tools: Tool[], name: string, written: unknown): { tool: Tool; args: unknown; ignored?: string } {
  const tool = findTool(tools, name);
  if (!tool) {
    const meant = fromEditorCall(plainToolName(name), () => fieldsOf(written, name));
    if (meant) return readCall(tools, meant.name, meant.args);
    throw new ToolError(`There is no tool ${clip(name, 100)}. Use: ${tools.map((each) => each.name).join(', ')}.`);
  }
  const schema: Schema = schemaOf(tool);
  const habits = HABITS.get(tool.name);
  const given = fieldsOf(habits?.fromText?.(written) ?? written, tool.name);
  // Forms and servers' tools have rules of their own, so only the way that their values are written is forgiven.
  if (!habits) return { tool, args: readValue(tool.jsonSchema ? given : unwrapped(given, schema), schema) };

  const named = ownKeys(unwrapped(given, schema), schema, habits);
  const other = habits.handOver?.(named);
  if (other) return readCall(tools, other.name, other.args);
  const args = withoutBlanks(readValue(habits.rewrite?.(named) ?? named, schema) as Fields, schema, habits);

  const known = Object.keys(schema.properties ?? {});
  const unknown = Object.keys(args).filter((key) => !known.includes(key));
  if (unknown.length === 0) return { tool, args };
  const complaint = `${tool.name} does not take ${clip(unknown.join(', '), 200)}. It takes: ${known.join(', ') || 'nothing'}.`;
  if (!tool.readOnly) throw new ToolError(`Nothing was done: ${complaint}`);
  return { tool, args: Object.fromEntries(known.map((key) => [key, args[key]])), ignored: complaint };
}

/** Servers leave parts of a model's own notation in a name: `functions.shell:0`, `shell<|channel|>commentary`. */
function plainToolName(name: string): string {
  const [, bare = ''] = /^\s*(?:(?:functions?|tools?|default_api|repo_browser)[.:/])?([\w.-]*)/.exec(name)!;
  return plainName(bare);
}

function fieldsOf(written: unknown, tool: string): Fields {
  let value = written;
  try {
    // Twice, for arguments that were encoded twice.
    for (let times = 0; times < 2 && typeof value === 'string'; times++) value = parseLoosely(value.trim() || '{}');
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    throw new ToolError(`The arguments are not valid JSON (${error.message}). Call ${tool} again.`);
  }
  if (Array.isArray(value) && value.length <= 1) [value] = value as [object];
  value ??= {};
  if (!isObject(value)) throw new ToolError(`Wrong arguments for ${tool}: give them as one JSON object.`);
  return value;
}

/** The arguments of `{ "arguments": { … } }`. */
function unwrapped(given: Fields, { properties = {} }: Schema): Fields {
  const [key = '', ...others] = Object.keys(given).filter((each) => each !== 'name');
  if (others.length > 0 || !WRAPPERS.includes(key) || key in properties) return given;
  const inner = readValue(given[key], { type: 'object' });
  return isObject(inner) ? inner : given;
}

function schemaOf({ parameters, jsonSchema }: Tool): Fields {
  if (jsonSchema) return jsonSchema;
  if (!schemas.has(parameters)) {
    const { $schema, ...schema } = z.toJSONSchema(parameters, { io: 'input', override: dropSafeIntegerBounds });
    schemas.set(parameters, schema);
  }
  return schemas.get(parameters)!;
}

/** zod bounds every integer by JavaScript's own limits, which tells a model nothing and costs tokens at every step. */
function dropSafeIntegerBounds({ jsonSchema }: { jsonSchema: { minimum?: number; maximum?: number } }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
}
