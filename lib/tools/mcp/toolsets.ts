import { z } from 'zod';
import { mcpToolsets } from '../../../domain/config';
import { UsageError } from '../../../domain/errors';
import type { ToolSpec } from '../../../domain/models/conversation';
import type { Seat } from '../../../domain/models/seats';
import { CUT_OFF } from '../shell-tools';
import { defineTool, type Tool } from '../types';
import type { Setting } from './server';

/** OpenAI takes 128 tools in a request, Septet's own included. */
const MAX_TOOLS = 100;

export interface McpOptions extends Setting {
  seat: Seat;
  /** The tools of the conversation, if it is open. They stand, whatever a server offers by now. */
  stored?: ToolSpec[];
  /** The call that an earlier attempt may have sent. Nobody can know, so it is not sent again. */
  cutOff?: string;
  signal: AbortSignal;
  /** Throws when this attempt is stale. */
  fence(): Promise<void>;
}

export interface McpTools {
  tools: Tool[];
  /** Ends the servers that were started. */
  close(): Promise<void>;
}

/** The tools of the servers that the operator gives this seat. Only a new conversation needs them to be up. */
export async function openMcpTools({ seat, stored, cutOff, signal, fence, ...setting }: McpOptions): Promise<McpTools> {
  const toolsets = mcpToolsets(setting.config).filter(({ seats }) => seats.includes(seat));
  if (toolsets.length === 0) return { tools: [], close: async () => undefined };
  // The SDK takes a while to load, and most runs have no use for it.
  const { McpServer } = await import('./server');
  const servers = toolsets.map((toolset) => new McpServer(toolset, setting));
  const close = async (): Promise<void> => void (await Promise.all(servers.map((server) => server.close())));

  const listings = servers.map(async (server) => {
    const specs = stored?.filter(({ name }) => name.startsWith(server.prefix)) ?? (await server.listTools(signal));
    return specs.map(({ name, description, parameters: jsonSchema }) =>
      defineTool({
        ...{ name, description, jsonSchema },
        // Never `readOnly`, whatever the server hints: calls then go one at a time, and only one can be in doubt.
        parameters: z.looseObject({}),
        run: async (args, call) =>
          call.id === cutOff ? { text: CUT_OFF, failed: true } : server.call(name, args, { ...call, fence }),
      }),
    );
  });
  // A server that is still starting could not be ended.
  await Promise.allSettled(listings);
  try {
    const tools = (await Promise.all(listings)).flat();
    if (tools.length <= MAX_TOOLS) return { tools, close };
    throw new UsageError(
      `MCP servers give ${seat} ${tools.length} tools, and ${MAX_TOOLS} is the limit. Choose some with toolsets[].tools.`,
    );
  } catch (error) {
    await close();
    throw error;
  }
}
