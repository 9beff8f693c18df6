// Seatbelt's profile language: everything is denied but what a rule allows, and of two rules the later wins.
import { words } from '../../../domain/text/text';
import type { SandboxSpec } from '../types';

export interface Reach {
  /** With links followed, outer ones first. `data` may be written to, but not made, replaced or removed. */
  paths: { at: string; access: 'none' | 'read' | 'data' | 'write' }[];
  /** Without it, not even the loopback. */
  network?: SandboxSpec['network'];
  closedPorts?: number[];
}

const text = (value: string): string => `"${value.replace(/["\\]/g, '\\$&')}"`;
const filters = (kind: string, values: string): string =>
  words(values)
    .map((value) => `(${kind} ${text(value)})`)
    .join(' ');

/** Users, groups, time zones and logs. Not the keychain, the clipboard, or anything that starts programs outside. */
const SERVICES = `
  com.apple.system.opendirectoryd.libinfo com.apple.system.opendirectoryd.membership com.apple.bsd.dirhelper
  com.apple.system.notification_center com.apple.system.logger com.apple.logd com.apple.PowerManagement.control`;
const NAME_SERVICES =
  'com.apple.SystemConfiguration.DNSConfiguration com.apple.SystemConfiguration.configd com.apple.networkd';
const CERTIFICATE_SERVICE = 'com.apple.trustd.agent';

/** Never all of `kern.`: `kern.procargs2` gives the variables of any process, and the worker's hold keys. */
const FACTS = `
  hw. machdep.cpu. machdep.ptrauth_enabled sysctl. vm.loadavg net.routetable. kern.os kern.max kern.argmax kern.boottime
  kern.hostname kern.ngroups kern.version kern.usrstack kern.secure_kernel kern.tcsm_ kern.ipc.somaxconn kern.sysv.
  kern.proc.pid. kern.proc.pgrp. security.mac.lockdown_mode_state`;

const DEVICES =
  '/dev/null /dev/zero /dev/random /dev/urandom /dev/stdin /dev/stdout /dev/stderr /dev/dtracehelper /dev/ptmx';

const BASE = `(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow ipc-posix-shm ipc-posix-sem ipc-sysv-shm ipc-sysv-sem pseudo-tty)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup ${filters('global-name', SERVICES)})
(allow sysctl-read ${filters('sysctl-name-prefix', FACTS)})
(allow sysctl-write (sysctl-name "kern.tcsm_enable"))
(allow file-read* (literal "/"))
(allow file-read* file-write-data file-ioctl ${filters('literal', DEVICES)} (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))`;

const FILE_RULES: Record<Reach['paths'][number]['access'], string[]> = {
  none: ['deny file-read* file-write*'],
  read: ['allow file-read*', 'deny file-write*'],
  data: ['allow file-read* file-write-data'],
  write: ['allow file-read* file-write*'],
};

export function profile(reach: Reach): string {
  return [
    BASE,
    ...reach.paths.flatMap(({ at, access }) => FILE_RULES[access].map((rule) => `(${rule} (subpath ${text(at)}))`)),
    ...pinned(reach).map((path) => `(deny file-write-unlink (literal ${text(path)}))`),
    // A path cannot be followed without a look at each folder and link on the way.
    '(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))',
    ...networkRules(reach),
  ].join('\n');
}

/** Rules go by path. A folder that was moved would take what is protected in it along, or leave its place to a link. */
function pinned({ paths }: Reach): string[] {
  const writable = paths.filter(({ access }) => access === 'write').map(({ at }) => `${at}/`);
  const folders = paths.flatMap(({ at }) => at.split('/').map((_, end, steps) => steps.slice(0, end + 1).join('/')));
  return [...new Set(folders)].filter((folder) => writable.some((root) => `${folder}/`.startsWith(root)));
}

function networkRules({ paths, network, closedPorts = [] }: Reach): string[] {
  if (!network) return [];
  const own = paths.filter(({ access }) => access === 'write').map(({ at }) => `(subpath ${text(at)})`);
  const local = [
    '(allow system-socket (socket-domain AF_UNIX) (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))',
    ...own.map((path) => `(allow network-bind network-inbound (local unix-socket ${path}))`),
    ...own.map((path) => `(allow network-outbound (remote unix-socket ${path}))`),
    '(allow network-bind network-inbound (local ip "*:*"))',
    ...(network === 'none' ? [] : [`(allow mach-lookup ${filters('global-name', CERTIFICATE_SERVICE)})`]),
  ];
  if (network === 'host') {
    return [
      ...local,
      `(allow mach-lookup ${filters('global-name', NAME_SERVICES)})`,
      '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
    ];
  }
  return [
    ...local,
    '(allow network-outbound (remote ip "localhost:*"))',
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ];
}
