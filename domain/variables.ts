import { commandToolsets, mcpToolsets, type Config, type Env, type McpToolset } from './config';
import { tokenVariables } from './forge/address';
import { keyVariables } from './models/providers';

const REFERENCE = /\$\{env\.(\w+)\}/g;

/** Those that no seat and no command gets: the providers' keys and the forges' tokens. */
export function secretVariables(config: Config): string[] {
  return [...keyVariables(config), ...tokenVariables(config.forges)];
}

/** Fills in `${env.NAME}`. As in a shell, an unset variable gives nothing; so does a secret one. */
export function expandEnv(values: Record<string, string>, config: Config, env: Env): Record<string, string> {
  const keys = secretVariables(config);
  return expandAll(values, Object.fromEntries(Object.entries(env).filter(([name]) => !keys.includes(name))));
}

/** An MCP server is the operator's own program, which no model runs commands in, so it gets any key that it is passed. */
export function expandedServer(server: McpToolset, env: Env): McpToolset {
  return {
    ...server,
    command: server.command && expand(server.command, env),
    args: server.args.map((text) => expand(text, env)),
    env: expandAll(server.env, env),
    url: server.url && expand(server.url, env),
    headers: expandAll(server.headers, env),
  };
}

/** The variables that a part of the file refers to as `${env.NAME}`. */
export function referencesOf(settings: unknown): string[] {
  return [...new Set([...JSON.stringify(settings).matchAll(REFERENCE)].map(([, name]) => name!))];
}

/** Those that are meant for commands. */
export function commandVariables(config: Config): string[] {
  const repos = Object.values(config.repos).flatMap((repo) => [repo.env, repo.setupEnv]);
  return referencesOf([commandToolsets(config), repos]);
}

export function referencedVariables(config: Config): string[] {
  return [...new Set([...commandVariables(config), ...referencesOf(mcpToolsets(config))])];
}

/** Every variable that this configuration makes Septet read. */
export function namedVariables(config: Config): string[] {
  return [...new Set([...secretVariables(config), ...referencedVariables(config)])];
}

function expand(text: string, env: Env): string {
  return text.replace(REFERENCE, (_reference, name: string) => (Object.hasOwn(env, name) ? (env[name] ?? '') : ''));
}

function expandAll(values: Record<string, string>, env: Env): Record<string, string> {
  return Object.fromEntries(Object.entries(values).map(([name, text]) => [name, expand(text, env)]));
}
