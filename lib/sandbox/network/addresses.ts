import { BlockList, isIPv4 } from 'node:net';
import { networkInterfaces } from 'node:os';

/** `link-local` has the clouds' metadata services, also those that lie in another range. */
export type AddressKind = 'link-local' | 'loopback' | 'private' | 'public';

const RANGES: [AddressKind, BlockList][] = [
  [
    'link-local',
    listOf('169.254.0.0/16 fe80::/10 fd00:ec2::/32 fd20:ce::254/128 100.100.100.200/32 168.63.129.16/32 192.0.0.0/24'),
  ],
  ['loopback', listOf('127.0.0.0/8 0.0.0.0/8 ::/127')],
  ['private', listOf('10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 100.64.0.0/10 198.18.0.0/15 224.0.0.0/3')],
  ['private', listOf('::/96 64:ff9b:1::/48 2001::/32 2002::/16 fc00::/7 fec0::/10 ff00::/8')],
];

export function kindOf(address: string): AddressKind {
  const family = isIPv4(address) ? 'ipv4' : 'ipv6';
  const [kind] = RANGES.find(([, list]) => list.check(address, family)) ?? [];
  return kind ?? (neighbours().check(address, family) ? 'private' : 'public');
}

/** A local network may have public addresses, as nearly every one with IPv6 does. */
function neighbours(): BlockList {
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  return listOf(own.flatMap(({ cidr }) => cidr ?? []).join(' '));
}

/** A list finds an IPv4 address that is written as IPv6 by itself, but not one behind NAT64. */
function listOf(ranges: string): BlockList {
  const list = new BlockList();
  for (const [, start = '', bits] of ranges.matchAll(/(\S+)\/(\d+)/g)) {
    list.addSubnet(start, Number(bits), isIPv4(start) ? 'ipv4' : 'ipv6');
    if (isIPv4(start)) list.addSubnet(`64:ff9b::${start}`, 96 + Number(bits), 'ipv6');
  }
  return list;
}
