import type { Config, Env } from './config';
import { keyVariables } from './models/providers';

const REFERENCE = /\$\{env\.(\w+)\}/g;

/** Fills in `${env.NAME}`. As in a shell, an unset variable gives nothing; so does one that holds a provider's key. */
export function expandEnv(values: Record<string, string>, config: Config, env: Env): Record<string, string> {
  const keys = keyVariables(config);
  const valueOf = (name: string): string => (Object.hasOwn(env, name) && !keys.includes(name) ? (env[name] ?? '') : '');
  const expand = (text: string): string => text.replace(REFERENCE, (_reference, name: string) => valueOf(name));
  return Object.fromEntries(Object.entries(values).map(([name, text]) => [name, expand(text)]));
}

/** The variables that the file refers to as `${env.NAME}`. */
export function referencedVariables(config: Config): string[] {
  const tables = [
    ...config.toolsets.map((toolset) => toolset.env),
    ...Object.values(config.repos).flatMap((repo) => [repo.env, repo.setupEnv]),
  ];
  const references = tables.flatMap((table) => Object.values(table)).flatMap((text) => [...text.matchAll(REFERENCE)]);
  return [...new Set(references.flatMap(([, name]) => name ?? []))];
}

/** Every variable that this configuration makes Septet read. */
export function namedVariables(config: Config): string[] {
  return [...new Set([...keyVariables(config), ...referencedVariables(config)])];
}
