import type { RunView } from '../../domain/run/run-view';
import { MANAGING } from './managing';
import type { AnyOperation } from './operation';
import { READING } from './reading';
import { STARTING } from './starting';
import { STEERING } from './steering';

const DECLARED = { ...READING, ...STARTING, ...STEERING, ...MANAGING };

export type Name = keyof typeof DECLARED;
export type InputOf<N extends Name> = Parameters<(typeof DECLARED)[N]['perform']>[1];
export type OutputOf<N extends Name> = Awaited<ReturnType<(typeof DECLARED)[N]['perform']>>;

/** All that a client can ask for. The library calls these, and the web API has no other routes. */
export const OPERATIONS = DECLARED as unknown as Record<Name, AnyOperation>;

/** Where operations are performed: in this process, or on a server. */
export interface Backend {
  call<N extends Name>(name: N, input: InputOf<N>): Promise<OutputOf<N>>;
  /** The run's view again and again, changed or not, until it has ended or `signal` aborts. */
  views(run: string, signal?: AbortSignal): AsyncIterable<RunView>;
  close(): Promise<void>;
}
