import { promises as dns } from 'node:dns';
import { BlockList, isIP } from 'node:net';
import { PRESETS } from '../../domain/models/presets';

const PRIVATE = new BlockList();
// 100.64.0.0/10 is where Tailscale and its like put one's own machines.
const RANGES =
  '0.0.0.0/32 127.0.0.0/8 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 169.254.0.0/16 100.64.0.0/10 ::/127 fc00::/7 fe80::/10';
for (const range of RANGES.split(' ')) {
  const [address, bits] = range.split('/') as [string, string];
  PRIVATE.addSubnet(address, Number(bits), familyOf(address));
}
const LOCAL_NAME = /^[^.]+$|\.(localhost|local|internal|lan|home\.arpa|svc)$/;

/** Whether somebody else runs the server, and so may charge for it. A name that cannot be resolved counts as that. */
export async function isHosted(baseUrl: string): Promise<boolean> {
  const host = hostOf(baseUrl);
  if (isIP(host)) return !isPrivate(host);
  if (LOCAL_NAME.test(host)) return false;
  if (Object.values(PRESETS).some((preset) => hostOf(preset.baseUrl) === host)) return true;
  const found = await dns.lookup(host, { all: true }).catch(() => []);
  return found.length === 0 || found.some(({ address }) => !isPrivate(address));
}

function hostOf(url: string): string {
  return new URL(url).hostname.replace(/^\[|[\].]$/g, '');
}

function isPrivate(address: string): boolean {
  return PRIVATE.check(address, familyOf(address));
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4';
}
