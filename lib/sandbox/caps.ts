import { availableParallelism, totalmem } from 'node:os';

/** What all the processes of one sandbox may have together. */
export interface Caps {
  /** Bytes in use. Address space that is only reserved, as by the JVM, Go and V8, does not count. */
  memory: number;
  /** With their threads. */
  processes: number;
  /** Bytes in its /tmp, its home and its other folders that are kept in memory. */
  tmp: number;
}
export type Cap = keyof Caps;

/** Builds take as much as the machine offers, so the defaults grow with it. They leave room for Septet itself. */
export function capsOf({ memory, processes, tmp }: Partial<Caps>): Caps {
  const machine = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  return {
    memory: memory ?? Math.round(machine * 0.75),
    processes: processes ?? Math.max(4096, 128 * availableParallelism()),
    tmp: tmp ?? Math.round(machine / 3),
  };
}
