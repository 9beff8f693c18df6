import { Agent, buildConnector, type Dispatcher } from 'undici';
import { messageOf } from '../../domain/errors';
import { openTunnel } from '../../infra/proxy';

const agents = new Map<string, Dispatcher>();

/** Not undici's `ProxyAgent`: when a proxy hangs up, that reconnects without pause or end, even after an abort. */
export function through(proxy: URL): Dispatcher {
  const agent = agents.get(proxy.href) ?? new Agent({ connect: connectorFor(proxy) });
  agents.set(proxy.href, agent);
  return agent;
}

function connectorFor(proxy: URL): buildConnector.connector {
  const secure = buildConnector({});
  return (options, callback) => {
    openTunnel(proxy, options.port ? `${options.host}` : `${options.host}:443`)
      .then((httpSocket) => secure({ ...options, httpSocket }, callback))
      .catch((error: unknown) => callback(new Error(`the proxy at ${proxy.host}: ${messageOf(error)}`), null));
  };
}
