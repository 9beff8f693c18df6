import type { Readable } from 'node:stream';
import type { Caps } from './caps';
import type { ProxyPlan } from './network/types';
import type { Command, CommandResult, Excerpt, Job, JobRequest, JobView, Wait, WaitResult } from './types';

export const SOCKET = 'supervisor.sock';

/** How to start the shell that starts every command. The supervisor reads it from stdin, so it is never on disk. */
export interface Launch {
  dir: string;
  shell: string;
  /** Random, and marks this sandbox's processes. */
  owner: string;
  env: Record<string, string>;
  /** Where commands find the folder of their output pipes. */
  pipes: string;
  /** Absent when commands run unconfined. */
  confinement?: Confinement;
  /** The way out of an install's sandbox. */
  proxy?: ProxyPlan;
  caps: Caps;
  endsWithCaller: boolean;
}

/** The shell is started as `program ...args shell`. */
export interface Confinement {
  program: string;
  args: string[];
  /** Set where the sandbox has its own processes and loopback. The folders are those that it keeps in memory. */
  namespaces?: { inMemory: string[] };
  /** A folder of the host's that ends with the sandbox. */
  privateFolder?: string;
}

/** What a supervisor can be asked. Only its owner can reach the socket, so requests are trusted to have these shapes. */
export interface Calls {
  open(request: { epoch: number; secrets: string[] }): Promise<{ confined: boolean }>;
  run(request: Omit<Command, 'signal'> & { id: string }): Promise<CommandResult>;
  start(request: JobRequest): Promise<Job>;
  list(request: object): Promise<Job[]>;
  view(request: { id: string } & Excerpt): Promise<JobView>;
  stop(request: { id: string }): Promise<Job>;
  wait(request: { id: string } & Omit<Wait, 'signal'>): Promise<WaitResult>;
  /** Answers false, and ends nothing, when a later attempt has opened the sandbox. */
  close(request: object): Promise<boolean>;
}
export type Params<Name extends keyof Calls> = Parameters<Calls[Name]>[0];
export type Result<Name extends keyof Calls> = Awaited<ReturnType<Calls[Name]>>;

export interface Request {
  serial: number;
  name: keyof Calls;
  params: object;
}

export type Reply =
  | { serial: number; result: unknown }
  | { serial: number; error: string; mendable: boolean }
  /** The supervisor is ending on purpose, so nobody should start another in its place. */
  | { closing: true };

export const encode = (message: Request | Reply): string => `${JSON.stringify(message)}\n`;

/** Splits at line feeds only: readline also splits at characters that JSON leaves unescaped. */
export function onLines(stream: Readable, handle: (line: string) => void): void {
  let rest = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    const lines = (rest + chunk).split('\n');
    rest = lines.pop() ?? '';
    lines.forEach((line) => handle(line));
  });
}
