// The ways from the proxy to a host: directly, or through the operator's own proxy.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { isExempt, openTunnel } from '../../../infra/proxy';
import { kindOf } from './addresses';
import { addressIn, type Guard, type Target } from './guard';
import type { Upstream } from './types';

const CONNECT_MS = 15_000;

/** All that the proxy uses of the host's network, so that a test can give it another. */
export interface Network {
  resolve(host: string): Promise<string[]>;
  connect(address: string, port: number): Socket;
}

export const hostNetwork: Network = {
  // IPv4 first, since a route for IPv6 that leads nowhere is common.
  resolve: async (host) =>
    (await lookup(host, { all: true })).sort((a, b) => a.family - b.family).map(({ address }) => address),
  connect: (host, port) => connect({ host, port, noDelay: true, allowHalfOpen: true }),
};

export interface Route extends Target {
  /** Those that were checked. The name is not looked up again, since the answer could be another. */
  addresses: string[];
  via?: URL;
}

export class Routes {
  constructor(
    private readonly guard: Guard,
    private readonly upstream: Upstream,
    private readonly network: Network,
    private readonly trusted: () => string[],
  ) {}

  /** Throws a `Refusal` for a host or an address that is not allowed. */
  async find(target: Target): Promise<Route> {
    const { host, port } = target;
    this.guard.access(target);
    const proxy = port === 80 ? this.upstream.http : this.upstream.https;
    const via = proxy && !isExempt(target, this.upstream.exempt) ? new URL(proxy) : undefined;
    const literal = addressIn(host);
    // Behind a proxy, often only the proxy can look names up.
    const addresses = literal
      ? [literal]
      : await this.network.resolve(host).catch((error: unknown) => (via ? [] : Promise.reject(error)));
    this.guard.checkAddresses(target, addresses);
    return {
      host,
      port,
      addresses,
      via: addresses.some((address) => kindOf(address) === 'loopback') ? undefined : via,
    };
  }

  async open({ host, port, addresses, via }: Route): Promise<Socket> {
    if (via) return openTunnel(via, `${host}:${port}`, via.protocol === 'https:' ? this.trusted() : undefined);
    let failure: unknown = new Error('it has no address');
    for (const address of addresses) {
      const socket = this.network.connect(address, port);
      const timer = setTimeout(() => socket.destroy(new Error(`no answer for ${CONNECT_MS / 1000} s`)), CONNECT_MS);
      try {
        await once(socket, 'connect');
        return socket;
      } catch (error) {
        failure = error;
      } finally {
        clearTimeout(timer);
      }
    }
    throw failure;
  }
}
