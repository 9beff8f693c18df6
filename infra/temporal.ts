import type { Client, ConnectionOptions } from '@temporalio/client';
import { messageOf, UsageError } from '../domain/errors';
import type { Servers, TemporalServer } from './stack/types';

const CHECK_TIMEOUT_MS = 5000;

/** Close it with `client.connection.close()`. */
export async function connectTemporal(
  { temporal }: Pick<Servers, 'temporal'>,
  as: { identity?: string } = {},
): Promise<Client> {
  const { Client, Connection } = await import('@temporalio/client');
  const connection = Connection.lazy({ ...connectionOptions(temporal), connectTimeout: '30s' });
  try {
    await connection.ensureConnected();
  } catch (error) {
    await connection.close();
    throw unusable(temporal, error);
  }
  return new Client({ connection, namespace: temporal.namespace, ...as });
}

/** Says at once what is wrong with the address, the credentials or the namespace. */
export async function checkTemporal(temporal: TemporalServer): Promise<void> {
  const { Connection } = await import('@temporalio/client');
  // Without the SDK's retries, which would end in a timeout and hide the cause.
  const connection = Connection.lazy({ ...connectionOptions(temporal), interceptors: [] });
  try {
    await connection.withDeadline(Date.now() + CHECK_TIMEOUT_MS, () =>
      connection.workflowService.describeNamespace({ namespace: temporal.namespace }),
    );
  } catch (error) {
    throw unusable(temporal, error);
  } finally {
    await connection.close();
  }
}

/** The run's page in Temporal's web UI, where the UI's address is known. */
export function runUrl({ temporal }: Pick<Servers, 'temporal'>, runId: string): string | undefined {
  if (!temporal.uiUrl) return undefined;
  return `${temporal.uiUrl}/namespaces/${encodeURIComponent(temporal.namespace)}/workflows/${encodeURIComponent(runId)}`;
}

function connectionOptions({ address, credentials }: TemporalServer): ConnectionOptions {
  // gRPC would send even loopback traffic to the person's http_proxy.
  const isLoopback = /^(127\.|localhost\b|\[::1\])/.test(address);
  return { address, ...credentials, channelArgs: isLoopback ? { 'grpc.enable_http_proxy': 0 } : {} };
}

function unusable({ address, namespace, credentials }: TemporalServer, error: unknown): UsageError {
  const details = (error as { details?: string }).details ?? messageOf(error);
  const cause = details.replace(/\s+/g, ' ').replace(/[. ]*(Resolution note:.*)?$/, '');
  const next = credentials
    ? 'Correct the TEMPORAL_* variables, or unset them to use a private server.'
    : 'Run septet down, then septet up.';
  return new UsageError(`Cannot use namespace ${namespace} of the Temporal server at ${address}: ${cause}. ${next}`);
}
