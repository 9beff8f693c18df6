import type { z } from 'zod';
import type { Connections } from '../connections';

export type Zod = typeof z;

/** The input of an operation whose route has `:run`. By the time that it is performed, that is a whole id. */
export type OnRun<Options = object> = Options & { run: string };

/** Each field must have a schema, so an option that is added to the library cannot be missing from the route. */
export type Fields<Input> = {
  [Name in Exclude<keyof Input, 'run' | 'attach' | 'signal'>]: z.ZodType<Input[Name]>;
};

/** One thing that a client can ask for. From this it is performed, served, guarded, and sent to a server. */
export interface Operation<Input, Output> {
  /** Under `/api`. The fields are the body of a POST, or the query of a GET, which must change nothing. */
  route: `${'GET' | 'POST'} /${string}`;
  /** On a shared server: any member, the run's owner or an admin, or only an admin. */
  who: 'member' | 'owner' | 'admin';
  /**
   * A function, so that only a server loads zod. A member's `repo` is always checked against the server's list.
   * Whatever else names a repository must go through `connections.allowed`, and no field may name a file.
   */
  fields(z: Zod): NoInfer<Fields<Input>>;
  /** It takes images, as `attach`. */
  takesImages?: true;
  /** How the result travels, if not as JSON with status 200. `lines` is for an `AsyncIterable`. */
  sends?: 'created' | 'image' | 'redirect' | 'lines';
  perform(connections: Connections, input: Input): Promise<Output>;
  /** What the client of a server does around sending it, where the input means something on the client's machine. */
  fromAfar?(input: NoInfer<Input>, send: (input: Input) => Promise<Output>): Promise<NoInfer<Output>>;
}

export function operation<Input extends object, Output>(declared: Operation<Input, Output>): Operation<Input, Output> {
  return declared;
}

/** Any operation, as the code that handles them all sees it. */
export type AnyInput = Record<string, unknown> & { run?: string; signal?: AbortSignal };
export type AnyOperation = Operation<AnyInput, unknown>;

export function routeOf({ route }: AnyOperation): { method: string; path: string } {
  const [method, path] = route.split(' ') as [string, string];
  return { method, path };
}
