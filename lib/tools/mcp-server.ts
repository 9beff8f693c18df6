import { randomUUID } from 'node:crypto';
import { mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { commandToolsets, type Config, type Env } from '../../domain/config';
import { messageOf } from '../../domain/errors';
import { expandEnv, secretVariables } from '../../domain/variables';
import type { Home } from '../../infra/home';
import { isConfined, openSandbox, withoutLeave } from '../sandbox/sandbox';
import { toolsetPaths } from '../sandbox/toolchains';
import type { Sandbox } from '../sandbox/types';
import { callTool, specOf } from './calls';
import { jobTools } from './job-tools';
import { Recalls } from './recalls';
import type { Toolbox, ToolResult } from './types';

/** A placeholder such as "x" for a local server is no key, and replacing it would garble all output. */
const SHORTEST_KEY = 8;

interface Options {
  dir: string;
  home: Home;
  config: Config;
  env: Env;
}

/** Serves the job tools over stdio until the client leaves, then ends its jobs. */
export async function serveJobs({ dir, home, config, env }: Options): Promise<void> {
  // The client's model would choose the commands, and on stdio there is nobody to ask.
  const mode = withoutLeave(config.sandbox.mode);
  if (!(await isConfined(mode, { home, progress: console.error }))) console.error('septet: commands run unconfined.');
  const stateDir = mkdtempSync(join(tmpdir(), 'septet-mcp-'));
  const secrets = secretVariables(config)
    .map((name) => env[name] ?? '')
    .filter((key) => key.length >= SHORTEST_KEY);
  const reach = {
    network: 'host' as const,
    readable: [],
    writable: [],
    hidden: [home.dir],
    searchPaths: toolsetPaths(config, env),
  };
  const sandbox = await openSandbox({
    dir,
    stateDir,
    ...config.sandbox,
    mode,
    ...reach,
    env: {},
    secrets,
    epoch: 0,
    endsWithCaller: true,
  });

  const server = createServer(jobToolbox({ stateDir, sandbox: async () => sandbox }, config, env));
  const left = new Promise((resolve) => {
    process.stdin.once('end', resolve);
    process.stdout.on('error', resolve);
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, resolve);
  });
  await server.connect(new StdioServerTransport());
  await left;
  await sandbox.close();
  await server.close();
  process.stdin.destroy();
}

function jobToolbox(place: { stateDir: string; sandbox(): Promise<Sandbox> }, config: Config, env: Env): Toolbox {
  const toolset = commandToolsets(config).findLast((each) => each.type === 'background_jobs');
  const recalls = new Recalls(place);
  const tools = jobTools({
    sandbox: place.sandbox,
    env: expandEnv(toolset?.env ?? {}, config, env),
    onRecall: toolset?.recall ? (id) => recalls.add(id) : undefined,
  });
  return { tools, recalls: (reported) => recalls.due(reported) };
}

/** MCP cannot wake a client's model, so a recall comes with the result of its next call. */
function createServer({ tools, recalls }: Toolbox): Server {
  const { version } = JSON.parse(readFileSync(require.resolve('septet/package.json'), 'utf8')) as { version: string };
  // The SDK's higher-level server would check the arguments before their habits could be read.
  const server = new Server({ name: 'septet', version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map((tool) => {
      const { parameters, ...named } = specOf(tool);
      const inputSchema = { ...parameters, type: 'object' as const };
      return { ...named, inputSchema, annotations: { readOnlyHint: tool.readOnly ?? false } };
    }),
  }));
  const reported = new Set<string>();
  server.setRequestHandler(CallToolRequestSchema, async ({ params }, { signal }) => {
    const result = await callTool(tools, params.name, params.arguments, { id: randomUUID(), signal }).catch(
      (error: unknown): ToolResult => ({ text: messageOf(error), failed: true }),
    );
    if (result.reported) reported.add(result.reported);
    const due = (await recalls(reported)).filter(({ jobId }) => !reported.has(jobId));
    for (const { jobId } of due) reported.add(jobId);
    return { content: [result, ...due].map(({ text }) => ({ type: 'text' as const, text })), isError: result.failed };
  });
  return server;
}
