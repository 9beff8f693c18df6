import type { CallToolResult, Tool as RemoteTool } from '@modelcontextprotocol/sdk/types.js';
import type { Config, Env, McpToolset } from '../../../domain/config';
import { ToolError, UsageError } from '../../../domain/errors';
import type { ToolSpec } from '../../../domain/models/conversation';
import { clip, printable } from '../../../domain/text/text';
import { expandedServer, referencesOf, secretVariables } from '../../../domain/variables';
import { digest } from '../../../infra/hash';
import { mayTake } from '../../../infra/watchdog';
import { isWorthHiding, redact, SECRET_NAME, type Variable } from '../../workspace/secrets';
import type { ToolResult } from '../types';
import { Connection, isAnswer, reasonOf, type Route } from './connection';

const START_MS = 60_000;
/** What every provider takes. */
const MAX_NAME_LENGTH = 64;
const MAX_DESCRIPTION_LENGTH = 4_000;
const MAX_RESULT_LENGTH = 40_000;
const MAX_REASON_LENGTH = 1_000;
const MAX_IMAGES = 8;

export interface Setting {
  config: Config;
  env: Env;
  route?: Route;
  /** Hides secrets besides those that the server is given. */
  redact?(text: string): string;
}

interface Session {
  connection: Connection;
  /** By their names in Septet. */
  tools: Map<string, RemoteTool>;
}

/** One of the operator's MCP servers. It is started at first use, and again at the next use after it has failed. */
export class McpServer {
  /** None of Septet's own tools starts like this, and no other server's. */
  readonly prefix: string;
  /** With its variables filled in, so never shown. */
  private readonly expanded: McpToolset;
  private readonly secrets: string[];
  private session?: Session;

  constructor(
    private readonly toolset: McpToolset,
    private readonly setting: Setting,
  ) {
    const { config, env } = setting;
    this.prefix = `mcp__${toolset.name}__`;
    this.expanded = expandedServer(toolset, env);
    this.secrets = secretsOf(toolset, this.expanded, config, env);
  }

  /** Throws a `UsageError` if the server is down. */
  async listTools(signal: AbortSignal): Promise<ToolSpec[]> {
    const { tools } = await this.connected(
      signal,
      (problem) => new UsageError(`${problem}\nStart it, or mend its entry under toolsets.`),
    );
    const offered = [...tools.values()].map(({ name }) => name);
    const missing = this.toolset.tools?.filter((name) => !offered.includes(name)) ?? [];
    if (missing.length > 0) {
      throw new UsageError(
        `The MCP server ${this.toolset.name} has no tool ${missing.join(', ')}. Mend its entry under toolsets.`,
      );
    }
    return [...tools].map(([name, { description = '', inputSchema }]) => {
      const { $schema, ...parameters } = JSON.parse(JSON.stringify(inputSchema), (_key, value: unknown) =>
        typeof value === 'string' ? this.clean(value, MAX_DESCRIPTION_LENGTH) : value,
      ) as Record<string, unknown>;
      return { name, description: this.clean(description, MAX_DESCRIPTION_LENGTH), parameters };
    });
  }

  /** Sends the call at most once, right after `fence`. Whatever goes wrong with the server is a `ToolError`. */
  async call(
    name: string,
    args: Record<string, unknown>,
    { signal, fence }: { signal: AbortSignal; fence(): Promise<void> },
  ): Promise<ToolResult> {
    const { connection, tools } = await this.connected(
      signal,
      (problem) => new ToolError(`${problem}\nThe call was not sent.`),
    );
    const tool = tools.get(name);
    if (!tool) throw new ToolError(`The MCP server ${this.toolset.name} no longer offers this tool.`);
    await fence();
    try {
      return this.resultOf(
        await mayTake('an MCP server', this.toolset.timeout, connection.call(tool.name, args, signal)),
      );
    } catch (error) {
      signal.throwIfAborted();
      const reason = this.clean(reasonOf(error), MAX_REASON_LENGTH);
      if (isAnswer(error)) throw new ToolError(reason);
      await this.close();
      throw new ToolError(
        `The MCP server ${this.toolset.name} gave no answer: ${reason}\nThe call may have taken effect. Check that before you repeat it.`,
      );
    }
  }

  async close(): Promise<void> {
    const { session } = this;
    this.session = undefined;
    await session?.connection.close().catch(() => undefined);
  }

  private async connected(signal: AbortSignal, failure: (problem: string) => Error): Promise<Session> {
    if (this.session?.connection.isOpen) return this.session;
    const connection = new Connection(this.expanded, this.setting.route);
    const deadline = AbortSignal.timeout(START_MS);
    try {
      const listed = await mayTake('an MCP server', START_MS, connection.open(AbortSignal.any([signal, deadline])));
      // A tool that can only be run as a task needs a client that polls.
      const usable = listed.filter(
        ({ name, execution }) => execution?.taskSupport !== 'required' && (this.toolset.tools?.includes(name) ?? true),
      );
      return (this.session = { connection, tools: new Map(usable.map((tool) => [this.nameOf(tool), tool])) });
    } catch (error) {
      await connection.close().catch(() => undefined);
      signal.throwIfAborted();
      const { name, command, url = '' } = this.toolset;
      const reason = deadline.aborted ? `it gave no answer in ${START_MS / 1000} s` : reasonOf(error);
      const said = this.clean(connection.complaint, Infinity).trim().slice(-MAX_REASON_LENGTH);
      // The rest of an address may hold a key.
      const place = command ?? /^\w+:\/\/(?:[^/]*@)?([^/?#]*)/.exec(url)?.[1];
      throw failure(
        `The MCP server ${name} (${place}) cannot be reached: ${this.clean(reason, MAX_REASON_LENGTH)}${said && `\n${said}`}`,
      );
    }
  }

  /** A name that has to be changed gets a hash of the real one, so that two stay two. */
  private nameOf({ name }: RemoteTool): string {
    const whole = this.prefix + name;
    if (/^[\w-]+$/.test(name) && whole.length <= MAX_NAME_LENGTH) return whole;
    const hash = digest(name, 6);
    return `${whole.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH - hash.length - 1)}_${hash}`;
  }

  private resultOf({ content, structuredContent, isError }: CallToolResult): ToolResult {
    const images: NonNullable<ToolResult['images']> = [];
    const parts = content.map((part) => {
      if (part.type === 'text') return part.text;
      if (part.type === 'resource_link') return `[a link to ${part.uri}: ${part.description ?? part.name}]`;
      if (part.type === 'resource' && 'text' in part.resource) return `${part.resource.uri}\n${part.resource.text}`;
      if (part.type !== 'image' || images.length === MAX_IMAGES) return `[left out: ${part.type}]`;
      return `[image ${images.push({ mediaType: part.mimeType, data: part.data })}]`;
    });
    if (structuredContent && !content.some(({ type }) => type === 'text'))
      parts.push(JSON.stringify(structuredContent));
    const text = this.clean(parts.join('\n'), MAX_RESULT_LENGTH) || '[no output]';
    return { text, failed: isError ?? false, ...(images.length > 0 && { images }) };
  }

  /** Secrets go before the text is cut, since half of one would no longer be found. */
  private clean(text: string, length: number): string {
    const hidden = redact(printable(text), this.secrets);
    return clip(this.setting.redact?.(hidden) ?? hidden, length, { counted: true });
  }
}

/** What the server is given that must not come back, also as JSON would write it. Longest first. */
function secretsOf(toolset: McpToolset, expanded: McpToolset, config: Config, env: Env): string[] {
  const named = [...Object.entries(expanded.env), ...Object.entries(expanded.headers)];
  const query = URL.canParse(expanded.url ?? '') ? [...new URL(expanded.url!).searchParams] : [];
  const variables: Variable[] = [
    ...secretVariables(config).map((name): Variable => ['key', env[name]?.trim() ?? '']),
    ...referencesOf(toolset)
      .filter((name) => !/^(PATH|HOME|USER)$/.test(name))
      .map((name): Variable => [name, env[name] ?? '']),
    ...[...named, ...query]
      .filter(([name]) => SECRET_NAME.test(name))
      .map(([name, value]): Variable => [name, value.replace(/^(Bearer|Basic|Token) +/i, '')]),
  ];
  const values = variables.filter(isWorthHiding).flatMap(([, value]) => [value, JSON.stringify(value).slice(1, -1)]);
  return [...new Set(values)].sort((a, b) => b.length - a.length);
}
