import { z } from 'zod';
import { Forges } from './forge/address';
import { GateCommands } from './gate/gate';
import { SEATS } from './models/seats';
import { Serve } from './serving/config';
import { Duration } from './text/duration';
import { SIZE, toBytes } from './text/size';

const Name = z.string().min(1);
const Count = z.int().positive();
const VariableName = z.string().regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable');
const Size = z
  .string({ error: 'expected a size such as 512MB or 8GB' })
  .regex(SIZE)
  .transform(toBytes)
  .refine((bytes) => bytes > 0, 'expected more than nothing');
const Host = z
  .string({ error: 'expected NAME, NAME:PORT, *.NAME or *, with no https:// and no path' })
  .toLowerCase()
  .regex(/^(\*(\.[\w-]+)*|([\w-]+(\.[\w-]+)*|\[[a-f\d:]+\])(:[1-9]\d{0,4})?)$/);
const Variables = z.record(
  Name,
  z.union([z.string(), z.number(), z.boolean()], { error: 'expected text' }).transform(String),
);

const ProviderConfig = z.strictObject({
  api: z.enum(['chat', 'responses', 'anthropic']).optional(),
  baseUrl: z
    .url({ protocol: /^https?$/, error: 'expected an address that starts with http:// or https://' })
    .optional(),
  apiKeyEnv: VariableName.optional(),
  /** Whose quirks to follow, for a provider that is not named after a preset. */
  preset: Name.optional(),
});

/** USD for a million tokens. */
export const Price = z.strictObject({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  cachedInput: z.number().nonnegative().optional(),
  cacheWrite: z.number().nonnegative().optional(),
});
export type Price = z.infer<typeof Price>;

export const ModelConfig = z.strictObject({
  provider: Name,
  model: Name,
  lab: Name.optional(),
  standby: z.array(Name).default([]),
  slots: Count.optional(),
  maxOutputTokens: Count.optional(),
  vision: z.boolean().optional(),
  contextTokens: Count.optional(),
  tokensPerSecond: z.number().positive().optional(),
  effort: Name.optional(),
  price: Price.optional(),
});
export type ModelConfig = z.infer<typeof ModelConfig>;

const RepoConfig = z.strictObject({
  env: Variables.default({}),
  files: z.array(Name).default([]),
  setupEnv: Variables.default({}),
  hooks: z.boolean().default(true),
  hosts: z.array(Host).optional(),
  showEncrypted: z.boolean().optional(),
  gate: GateCommands.optional(),
});

const McpToolset = z
  .strictObject({
    type: z.literal('mcp'),
    /** Two underscores part it from a tool's name. */
    name: z
      .string()
      .max(24)
      .regex(/^[a-z\d]+([_-][a-z\d]+)*$/i, 'expected letters and digits, with single - or _ between them'),
    seats: z.array(z.enum(SEATS)).min(1),
    command: Name.optional(),
    args: z.array(z.union([z.string(), z.number()]).transform(String)).default([]),
    env: Variables.default({}),
    url: z
      .string()
      .regex(/^https?:\/\/\S+$/, 'expected an address that starts with http:// or https://')
      .optional(),
    headers: Variables.default({}),
    tools: z.array(Name).min(1).optional(),
    timeout: Duration.prefault('2m'),
  })
  .refine(({ command, url }) => !command !== !url, 'expected either command or url')
  .refine(
    ({ url, args, env, headers }) => Object.keys(url ? { ...args, ...env } : headers).length === 0,
    'args and env go with command, and headers with url',
  );
export type McpToolset = z.infer<typeof McpToolset>;

export const Toolset = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('shell'), env: Variables.default({}) }),
  z.strictObject({
    type: z.literal('background_jobs'),
    recall: z.boolean().default(false),
    env: Variables.default({}),
  }),
  McpToolset,
]);
export type Toolset = z.infer<typeof Toolset>;
export type CommandToolset = Exclude<Toolset, McpToolset>;

const USUAL_TOOLSETS = [{ type: 'shell' as const }, { type: 'background_jobs' as const, recall: true }];

export function mcpToolsets({ toolsets }: { toolsets: Toolset[] }): McpToolset[] {
  return toolsets.filter((toolset) => toolset.type === 'mcp');
}

/** Those that run commands in the sandbox. A list of MCP servers alone adds to the usual ones. */
export function commandToolsets({ toolsets }: { toolsets: Toolset[] }): CommandToolset[] {
  const onlyServers = toolsets.length > 0 && toolsets.every(({ type }) => type === 'mcp');
  const given = onlyServers ? USUAL_TOOLSETS.map((toolset) => Toolset.parse(toolset)) : toolsets;
  return given.filter((toolset) => toolset.type !== 'mcp');
}

function namesDiffer(toolsets: Toolset[]): boolean {
  const names = mcpToolsets({ toolsets }).map(({ name }) => name);
  return new Set(names).size === names.length;
}

/** Over all runs of a database, or all of one owner's. */
const SharedLimits = z.strictObject({ runs: Count.optional(), usdPerDay: z.number().positive().optional() });

export const Independence = z.enum(['lab', 'model', 'seat']);
export type Independence = z.infer<typeof Independence>;

/** The operator's file. Durations are milliseconds once parsed. */
export const Config = z.strictObject({
  providers: z.record(Name, ProviderConfig).default({}),
  models: z.record(Name, ModelConfig).default({}),
  seats: z.partialRecord(z.enum(SEATS), Name).default({}),
  independence: Independence.default('lab'),
  gateway: z
    .strictObject({
      queueWait: Duration.prefault('15s'),
      deadline: Duration.prefault('25m'),
      /** How long a stream may send no bytes at all, and how long only keep-alives. */
      byteStall: Duration.prefault('5m'),
      outputStall: Duration.prefault('10m'),
      /** How long an open circuit waits before one probe. */
      cooldown: Duration.prefault('15s'),
    })
    .prefault({}),
  gate: GateCommands.default({}),
  repos: z.record(Name, RepoConfig).default({}),
  limits: z
    .strictObject({
      usd: z.number().positive().default(20),
      /** For all models with no known price, together. */
      tokens: Count.default(20_000_000),
      steps: Count.default(150),
      gateAttempts: Count.default(5),
      reviewRounds: Count.default(4),
      /** Lines added and removed, past which a quick run offers the full review. */
      quickLines: Count.default(100),
      parallelAgents: Count.default(4),
      ...SharedLimits.shape,
      perPerson: SharedLimits.prefault({}),
    })
    .prefault({}),
  sandbox: z
    .strictObject({
      mode: z.enum(['auto', 'required', 'off']).default('auto'),
      network: z.enum(['none', 'host']).default('none'),
      memory: Size.optional(),
      processes: Count.optional(),
      tmp: Size.optional(),
    })
    .prefault({}),
  /** For every seat, in every repository. */
  instructions: z.string().max(32_000).optional(),
  forges: Forges.default({}),
  /** For each pull request that is followed. */
  follow: z
    .strictObject({
      every: Duration.refine((ms) => ms >= 1000, 'expected at least 1s').prefault('2m'),
      rounds: Count.default(10),
      usd: z.number().positive().default(50),
    })
    .prefault({}),
  serve: Serve.prefault({}),
  /** Less than a day is more likely a slip, such as m for months. */
  retention: Duration.refine((ms) => ms >= 86_400_000, 'expected at least 1d').optional(),
  notify: Name.optional(),
  fleet: z
    .string()
    .regex(/^[\w-]+$/, 'expected letters, digits, - and _')
    .optional(),
  /** This home as a host of its fleet. */
  host: z
    .strictObject({
      runs: Count.optional(),
      folders: z.array(z.string().startsWith('/', 'expected an absolute path')).default([]),
      moveAfter: Duration.refine((ms) => ms >= 5000, 'expected at least 5s').prefault('5m'),
    })
    .prefault({}),
  toolsets: z.array(Toolset).refine(namesDiffer, 'two MCP servers have the same name').prefault(USUAL_TOOLSETS),
});
export type Config = z.infer<typeof Config>;

export type Env = Readonly<Record<string, string | undefined>>;
