import type { Client } from '@temporalio/client';
import { messageOf, UsageError } from '../domain/errors';
import type { Servers } from './stack/types';

const CONNECT_TIMEOUT_MS = 5000;

/** A client for the namespace, which is known to exist. Close it with `client.connection.close()`. */
export async function connectTemporal({ temporal }: Pick<Servers, 'temporal'>): Promise<Client> {
  const { Client, Connection } = await import('@temporalio/client');
  const { address, namespace, credentials } = temporal;
  const connection = Connection.lazy({
    address,
    ...credentials,
    // gRPC would send even loopback traffic to the person's http_proxy.
    channelArgs: address.startsWith('127.') ? { 'grpc.enable_http_proxy': 0 } : {},
  });
  try {
    const deadline = Date.now() + (credentials ? CONNECT_TIMEOUT_MS : 6 * CONNECT_TIMEOUT_MS);
    await connection.withDeadline(deadline, () => connection.workflowService.describeNamespace({ namespace }));
  } catch (error) {
    await connection.close();
    const cause = ((error as { details?: string }).details ?? messageOf(error)).replace(
      /\.?\s*(Resolution note:.*)?$/s,
      '',
    );
    const next = credentials
      ? 'Correct the TEMPORAL_* variables, or unset them to use a private server.'
      : 'Run septet down, then septet up.';
    throw new UsageError(`Cannot use namespace ${namespace} of the Temporal server at ${address}: ${cause}. ${next}`);
  }
  return new Client({ connection, namespace });
}

/** The run's page in Temporal's web UI, where the UI's address is known. */
export function runUrl({ temporal }: Pick<Servers, 'temporal'>, runId: string): string | undefined {
  if (!temporal.uiUrl) return undefined;
  return `${temporal.uiUrl}/namespaces/${encodeURIComponent(temporal.namespace)}/workflows/${encodeURIComponent(runId)}`;
}
