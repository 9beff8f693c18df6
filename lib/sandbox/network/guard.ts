// Which hosts an install may reach, and at which addresses.
import { isIP } from 'node:net';
import { kindOf } from './addresses';
import { PACKAGE_HOSTS } from './package-hosts';

export interface Target {
  /** In lower case, and an IPv6 address in brackets, as in a URL. */
  host: string;
  port: number;
}

export class Refusal extends Error {
  constructor(
    what: string,
    why: string,
    /** The entry of `hosts` that would allow it, unless nobody should be talked into adding one. */
    readonly entry?: string,
  ) {
    const way = entry ? ` To allow it, the person adds ${entry} to hosts in the repository's repos entry.` : '';
    super(`Septet refused ${what}: ${why}.${way}`);
  }
}

export function targetOf(url: URL): Target {
  const host = url.hostname.replace(/\.$/, '');
  if (!/^([a-z\d._-]{1,253}|\[[a-f\d:.]+\])$/.test(host)) throw new Refusal('a request', 'it names no host');
  return { host, port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)) };
}

export function addressIn(host: string): string | undefined {
  const bare = host.replace(/^\[|\]$/g, '');
  return isIP(bare) ? bare : undefined;
}

export class Guard {
  /** Each is `name`, `*.name` or `*`, for the web's ports at public addresses; or `name:port`, wherever that is. */
  constructor(private readonly allowed: string[]) {}

  /**
   * `anything` where the operator has allowed the host. Asked before its name is looked up, since a look-up alone
   * would carry a message to whoever owns the name.
   */
  access(target: Target): 'anything' | 'downloads' {
    const { host, port } = target;
    if (this.isExact(target)) return 'anything';
    const isWeb = port === 80 || port === 443;
    const covers = (entry: string): boolean => (entry.startsWith('*') ? host.endsWith(entry.slice(1)) : host === entry);
    if (isWeb && this.allowed.some(covers)) return 'anything';
    if (isWeb && PACKAGE_HOSTS.includes(host)) return 'downloads';
    const address = host === 'localhost' ? '127.0.0.1' : addressIn(host);
    if (address) this.checkAddresses(target, [address]);
    const entry = isWeb ? host : `${host}:${port}`;
    throw new Refusal(entry, 'it is neither a known package host nor a configured registry', entry);
  }

  checkAddresses(target: Target, addresses: string[]): void {
    const { host, port } = target;
    const what = `${host}:${port}`;
    for (const address of addresses) {
      const kind = kindOf(address);
      if (kind === 'link-local') throw new Refusal(what, `${address} is link-local, or a metadata service`);
      if (kind === 'public' || this.isExact(target)) continue;
      if (kind === 'loopback') throw new Refusal(what, `${address} is this machine`);
      // Only the operator's own resolver can give these names such an address, and then it is their mirror's.
      if (!PACKAGE_HOSTS.includes(host)) throw new Refusal(what, `${address} is on a private network`, what);
    }
  }

  private isExact({ host, port }: Target): boolean {
    return this.allowed.includes(`${host}:${port}`);
  }
}
