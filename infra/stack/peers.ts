// Who is at the other end of a loopback connection. Linux lists every socket with its user, so the owner needs no
// secret, and none can leak from a link, a cookie or a command line.
import { closeSync, existsSync, openSync, read } from 'node:fs';
import type { AddressInfo, Socket } from 'node:net';
import { endianness } from 'node:os';
import { promisify } from 'node:util';
import { listenOn } from './ports';

/** A socket of the IPv6 family can connect to an IPv4 address too, as Java's do. */
const TABLES = [
  { file: '/proc/net/tcp', prefix: [] },
  { file: '/proc/net/tcp6', prefix: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255] },
];

/** A table is read in pieces, so a row can slip between two while other sockets come and go. */
const LOOKS = 3;

/** Windows' own programs have no row, and whoever can run those can become any user of WSL anyway. */
const ON_WSL = ['WSLInterop', 'WSLInterop-late'].some((name) => existsSync(`/proc/sys/fs/binfmt_misc/${name}`));

interface End {
  address: string;
  port: number;
}

export class Peers {
  private readonly readers: (() => Promise<string>)[];
  private readonly known = new WeakMap<Socket, Promise<boolean>>();

  /** An open table goes on showing the network and the user ids of the process that opened it. */
  constructor(
    readonly tables: number[],
    readonly owner: number,
  ) {
    this.readers = tables.map(sharedReader);
  }

  /** Where the system does not show a socket of this process as this user's, it has no tables, and refuses nobody. */
  static async open(): Promise<Peers> {
    const tables = TABLES.filter(({ file }) => existsSync(file)).map(({ file }) => openSync(file, 'r'));
    const peers = new Peers(tables, process.geteuid?.() ?? 0);
    const trial = await listenOn();
    const user = await peers
      .userOf(trial.address() as AddressInfo, { address: '0.0.0.0', port: 0 })
      .finally(() => trial.close());
    if (user === peers.owner) return peers;
    peers.close();
    return new Peers([], peers.owner);
  }

  /** Root counts as the owner, whom it can become anyway. */
  isOwner(socket: Socket): Promise<boolean> {
    const answer = this.known.get(socket) ?? this.ask(socket).catch(() => false);
    this.known.set(socket, answer);
    return answer;
  }

  close(): void {
    for (const table of this.tables) closeSync(table);
  }

  private async ask({ remoteAddress, remotePort = 0, localAddress, localPort = 0 }: Socket): Promise<boolean> {
    if (this.tables.length === 0) return true;
    if (!remoteAddress || !localAddress) return false;
    const user = await this.userOf(
      { address: remoteAddress, port: remotePort },
      { address: localAddress, port: localPort },
    );
    return user === undefined ? ON_WSL : user === this.owner || user === 0;
  }

  /** A socket that its program has closed has no inode, and is listed as root's whoever made it. */
  private async userOf(from: End, to: End): Promise<number | 'closed' | undefined> {
    for (let look = 0; look < LOOKS; look++) {
      for (const [index, readTable] of this.readers.entries()) {
        const ends = [from, to].map((end) => spelled(end, TABLES[index]?.prefix ?? [])).join(' ');
        const row = new RegExp(`: ${ends}(?: +\\S+){4} +(\\d+) +\\S+ +(\\d+)`).exec(await readTable());
        if (row) return row[2] === '0' ? 'closed' : Number(row[1]);
      }
    }
    return undefined;
  }
}

function spelled({ address, port }: End, prefix: number[]): string {
  const bytes = Buffer.from([...prefix, ...address.split('.').map(Number)]);
  if (endianness() === 'LE') bytes.swap32();
  return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

/** Each caller gets a reading that began after its call. Those who wait together share one, so a flood costs little. */
function sharedReader(table: number): () => Promise<string> {
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<string> | undefined;
  return () => {
    next ??= current.then(() => {
      next = undefined;
      return readWhole(table);
    });
    current = next.catch(() => undefined);
    return next;
  };
}

async function readWhole(table: number): Promise<string> {
  const buffer = Buffer.alloc(65_536);
  for (let text = ''; ;) {
    const { bytesRead } = await promisify(read)(table, buffer, 0, buffer.length, text.length);
    if (bytesRead === 0) return text;
    text += buffer.toString('latin1', 0, bytesRead);
  }
}
