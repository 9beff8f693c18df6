// To start a program, Node copies the page tables of its own process, and does nothing else meanwhile. In a worker
// that takes longer than most git commands do, so a worker has a small process start them for it: this file, forked.
import { type ChildProcess, fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import { buffer } from 'node:stream/consumers';
import { keepHeapSmall } from './small-heap';
import { givenUpAfterMs, mayTake } from './watchdog';

export interface Program {
  command: [string, ...string[]];
  cwd?: string;
  env: Record<string, string | undefined>;
  input?: string | Buffer;
  /** After this the program and its children are killed, and it has no exit code. */
  timeoutMs?: number;
}

export interface Ended {
  exitCode: number | null;
  stdout: Buffer;
  stderr: Buffer;
}

type Reply = { serial: number } & ({ ended: Ended } | { error: { message: string; code?: string } });

let delegating = false;
let spawner: Spawner | undefined;

/** Runs a program with no shell and no terminal, and returns all its output, however large. */
export function runProgram(program: Program): Promise<Ended> {
  const bounded = { ...program, timeoutMs: program.timeoutMs ?? givenUpAfterMs() };
  if (delegating && !spawner?.alive) spawner = new Spawner();
  return mayTake(program.command[0], program.timeoutMs ?? 0, spawner ? spawner.run(bounded) : runHere(bounded));
}

/** For a process that is large and runs many programs. */
export function delegatePrograms(): void {
  delegating = true;
  spawner = new Spawner();
}

async function runHere({ command: [name, ...args], cwd, env, input, timeoutMs }: Program): Promise<Ended> {
  const child = spawn(name, args, { cwd, env, detached: true });
  await once(child, 'spawn');
  // A program that stops reading says why through its exit code.
  child.stdin.on('error', () => undefined).end(input);
  const timer = timeoutMs ? setTimeout(() => killGroup(child), timeoutMs) : undefined;
  child.once('close', () => clearTimeout(timer));
  const [, stdout, stderr] = await Promise.all([once(child, 'close'), buffer(child.stdout), buffer(child.stderr)]);
  return { exitCode: child.exitCode, stdout, stderr };
}

function killGroup(child: ChildProcess): void {
  try {
    process.kill(-child.pid!, 'SIGKILL');
  } catch {
    // It has just ended by itself.
  }
}

class Spawner {
  alive = true;
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private serial = 0;

  constructor() {
    const execArgv = ['--v8-pool-size=1'];
    // Detached, so that it outlasts a Ctrl-C for as long as the worker drains.
    this.child = fork(__filename, { execArgv, env: {}, serialization: 'advanced', stdio: 'ignore', detached: true });
    this.child.on('message', (reply: Reply) => this.waiting.get(reply.serial)?.(reply));
    this.child.on('error', () => this.giveUp()).on('disconnect', () => this.giveUp());
    this.child.unref();
    this.child.channel?.unref();
  }

  async run(program: Program): Promise<Ended> {
    const serial = this.serial++;
    const reply = await new Promise<Reply>((resolve) => {
      this.waiting.set(serial, resolve);
      this.child.channel?.ref();
      this.child.send({ serial, program });
    }).finally(() => {
      this.waiting.delete(serial);
      if (this.waiting.size === 0) this.child.channel?.unref();
    });
    if ('error' in reply) throw Object.assign(new Error(), reply.error);
    return reply.ended;
  }

  private giveUp(): void {
    this.alive = false;
    const error = { message: 'The process that starts programs for the worker has ended.' };
    for (const [serial, answer] of this.waiting) answer({ serial, error });
  }
}

if (require.main === module) {
  // An unconfined command that ends every "node" by name must not end this.
  process.title = 'septet-spawner';
  keepHeapSmall();
  process.on('disconnect', () => process.exit());
  process.on('message', ({ serial, program }: { serial: number; program: Program }) => {
    runHere(program).then(
      (ended) => process.send?.({ serial, ended } satisfies Reply),
      ({ message, code }: NodeJS.ErrnoException) =>
        process.send?.({ serial, error: { message, code } } satisfies Reply),
    );
  });
}
