import { once } from 'node:events';
import { type AddressInfo, isIPv6 } from 'node:net';
import { messageOf, UsageError } from '../../../domain/errors';
import { createEndpoint, type EndpointOptions } from './server';

export interface RunningEndpoint {
  /** The base URL for clients. */
  url: string;
  /** Ends the open requests too. */
  close(): Promise<void>;
}

export async function serveGateway(
  options: EndpointOptions & { host: string; port: number },
): Promise<RunningEndpoint> {
  const { host, port } = options;
  const server = createEndpoint(options);
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    throw new UsageError(`Cannot listen on port ${port} of ${host} (${messageOf(error)}). Change --port or --host.`);
  }
  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${(server.address() as AddressInfo).port}/v1`,
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
