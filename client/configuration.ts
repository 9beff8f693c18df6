import { type Config } from '../domain/config';
import { namedVariables } from '../domain/variables';
import { loadConfig } from '../infra/config';

export interface LoadedConfig {
  /** Undefined for the home's own file. */
  file: string | undefined;
  config: Config;
  /** The names of the keys and other variables that a worker needs for it. */
  variables: string[];
}

export function readConfiguration(where: Parameters<typeof loadConfig>[0]): LoadedConfig {
  const config = loadConfig(where);
  return { file: where.file, config, variables: namedVariables(config) };
}
