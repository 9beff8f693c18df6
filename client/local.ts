import type { RunView } from '../domain/run/run-view';
import type { Connections } from './connections';
import { OPERATIONS, type Backend, type InputOf, type Name, type OutputOf } from './operations';
import type { AnyInput } from './operations/operation';
import { findRun, poll } from './runs';

/** Performs operations in this process. It is the only caller of `perform`, so none escapes a member's limits. */
export class Local implements Backend {
  constructor(private readonly connections: Connections) {}

  async call<N extends Name>(name: N, given: InputOf<N>): Promise<OutputOf<N>> {
    const { connections } = this;
    const { route, who, perform } = OPERATIONS[name];
    const input = { ...given } as AnyInput;
    if (route.includes(':run')) input.run = await findRun(connections, input.run ?? '');
    if (connections.member) {
      const run = who === 'owner' ? await connections.read((store) => store.runs.get(input.run ?? '')) : undefined;
      connections.member.check(who, run);
      if (typeof input.repo === 'string') input.repo = connections.allowed(input.repo);
    }
    return (await perform(connections, input)) as OutputOf<N>;
  }

  async *views(run: string, signal?: AbortSignal): AsyncIterable<RunView> {
    yield* poll(this.connections.following(), await findRun(this.connections, run), signal);
  }

  close(): Promise<void> {
    return this.connections.close();
  }
}
