import { once } from 'node:events';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { ToolError } from '../../domain/errors';
import { mayTake } from '../../infra/watchdog';
import { encode, onLines, SOCKET, type Calls, type Params, type Reply, type Result } from './protocol';

/** macOS allows 104 bytes in a socket's path, and Linux 108. */
const MAX_SOCKET_PATH = 100;

export class Disconnected extends Error {
  override readonly name = 'Disconnected';

  constructor() {
    super("The sandbox's supervisor is gone.");
  }
}

/** One line to a supervisor. */
export class Connection {
  readonly gone: Promise<void>;
  /** Whether the supervisor has said that it is ending on purpose. */
  closing = false;
  private readonly pending = new Map<number, { resolve(result: unknown): void; reject(error: unknown): void }>();
  private serial = 0;

  private constructor(private readonly socket: Socket) {
    onLines(socket, (line) => this.onReply(JSON.parse(line) as Reply));
    socket.on('error', () => socket.destroy());
    this.gone = new Promise((resolve) => {
      socket.on('close', () => {
        for (const call of this.pending.values()) call.reject(new Disconnected());
        resolve();
      });
    });
  }

  /** Resolves with nothing when no supervisor lives in that folder. */
  static async to(stateDir: string): Promise<Connection | undefined> {
    const deep = Buffer.byteLength(join(stateDir, SOCKET)) > MAX_SOCKET_PATH;
    const shortcut = deep ? mkdtempSync('/tmp/septet-') : undefined;
    try {
      if (shortcut) symlinkSync(stateDir, join(shortcut, 'state'));
      const socket = connect(join(shortcut ? join(shortcut, 'state') : stateDir, SOCKET));
      await once(socket, 'connect');
      return new Connection(socket);
    } catch (error) {
      if (['ENOENT', 'ECONNREFUSED', 'ECONNRESET'].includes((error as NodeJS.ErrnoException).code ?? '')) return;
      throw error;
    } finally {
      if (shortcut) rmSync(shortcut, { recursive: true });
    }
  }

  get alive(): boolean {
    return !this.socket.destroyed;
  }

  async call<Name extends keyof Calls>(name: Name, params: Params<Name>, signal?: AbortSignal): Promise<Result<Name>> {
    signal?.throwIfAborted();
    if (!this.alive) throw new Disconnected();
    const serial = this.serial++;
    const abandon = (): void => this.pending.get(serial)?.reject(signal?.reason);
    signal?.addEventListener('abort', abandon);
    try {
      const reply = new Promise((resolve, reject) => {
        this.pending.set(serial, { resolve, reject });
        this.socket.write(encode({ serial, name, params }));
      });
      const { timeoutMs = 0 } = params as { timeoutMs?: number };
      return (await mayTake("the sandbox's supervisor", timeoutMs, reply)) as Result<Name>;
    } finally {
      this.pending.delete(serial);
      signal?.removeEventListener('abort', abandon);
    }
  }

  drop(): void {
    this.socket.destroy();
  }

  private onReply(reply: Reply): void {
    if ('closing' in reply) this.closing = true;
    else if ('error' in reply)
      this.pending.get(reply.serial)?.reject(new (reply.mendable ? ToolError : Error)(reply.error));
    else this.pending.get(reply.serial)?.resolve(reply.result);
  }
}
