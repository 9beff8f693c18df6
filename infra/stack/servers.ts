import type { Env } from '../../domain/config';
import { messageOf, UsageError } from '../../domain/errors';
import { checkTemporal } from '../temporal';
import { Daemon, type DaemonName, type StackOptions } from './daemon';
import { ensureDatabase } from './database';
import { closeToOthers } from './other-users';
import { ensurePrivateTemporal } from './temporal-server';
import type { Servers, TemporalServer } from './types';

/** The variables of Temporal's convention for clients. Others, such as TEMPORAL_DEBUG, select nothing. */
const TEMPORAL_VARIABLE = /^TEMPORAL_(ADDRESS|NAMESPACE|API_KEY|PROFILE|CONFIG_FILE|TLS(_.*)?|GRPC_META_.*)$/;
const CLOUD_ADDRESS = /\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/;

/** Servers that answer. Each is the one that the environment selects, or else the home's own, started if need be. */
export async function ensureServers(options: StackOptions): Promise<Servers> {
  // Selected servers are checked first, so that a wrong address starts nothing.
  const selected = await selectedTemporal(options.env);
  if (selected) await checkTemporal(selected);
  closeToOthers(options.home);
  const database = ensureDatabase(options);
  if (options.env.SEPTET_DATABASE_URL) await database;
  const [databaseUrl, temporal] = await Promise.all([database, selected ?? ensurePrivateTemporal(options)]);
  return { databaseUrl, temporal };
}

/** Starts again those of `servers` that are the home's own and have died. They may come back on other ports. */
export async function reviveServers(servers: Servers, options: StackOptions): Promise<Servers> {
  // A home that is being deleted must not be filled again.
  const onRecord = (name: DaemonName): boolean => new Daemon(options.home, name).last() !== undefined;
  const [databaseUrl, temporal] = await Promise.all([
    !options.env.SEPTET_DATABASE_URL?.trim() && onRecord('postgres') ? ensureDatabase(options) : servers.databaseUrl,
    !servers.temporal.credentials && onRecord('temporal') ? ensurePrivateTemporal(options) : servers.temporal,
  ]);
  return { databaseUrl, temporal };
}

/** The Temporal server that `TEMPORAL_*` selects, if any. */
export async function selectedTemporal(env: Env): Promise<TemporalServer | undefined> {
  const variables = Object.entries(env).flatMap(([name, value]) =>
    TEMPORAL_VARIABLE.test(name) && value?.trim() ? [[name, value.trim()] as const] : [],
  );
  if (variables.length === 0) return undefined;
  const names = variables.map(([name]) => name).join(', ');
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  let loaded;
  try {
    loaded = loadClientConnectConfig({ overrideEnvVars: Object.fromEntries(variables) });
  } catch (error) {
    // A TOML error goes on to quote the file, which may hold a key.
    throw new UsageError(`Cannot read Temporal's settings: ${messageOf(error).split('\n')[0]}. Check ${names}.`);
  }
  const { address, tls, apiKey, metadata } = loaded.connectionOptions;
  if (!address) {
    throw new UsageError(`No server goes with ${names}. Set TEMPORAL_ADDRESS too, or unset them to use a private one.`);
  }
  if (!/^(\[[\da-f:.]+\]|[\w.-]+)(:\d{1,5})?$/i.test(address)) {
    throw new UsageError('TEMPORAL_ADDRESS must be host:port, with no scheme or path. Set TEMPORAL_TLS=true for TLS.');
  }
  // gRPC's own complaint would quote the value.
  if ([apiKey, ...Object.values(metadata ?? {})].some((value) => typeof value === 'string' && /[^ -~]/.test(value))) {
    throw new UsageError(`Temporal's API key and headers must each be one line of ASCII. Check ${names}.`);
  }
  const uiUrl = env.SEPTET_TEMPORAL_UI_URL || (CLOUD_ADDRESS.test(address) ? 'https://cloud.temporal.io' : undefined);
  return {
    address,
    namespace: loaded.namespace ?? 'default',
    uiUrl: uiUrl?.replace(/\/+$/, ''),
    credentials: { tls, apiKey, metadata },
  };
}
