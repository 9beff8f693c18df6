import type { Config, Env } from './config';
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
  return [...new Set([...secretVariables(config), ...referencedVariables(config)])];
}
