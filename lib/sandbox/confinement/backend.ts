import { UsageError } from '../../../domain/errors';
import type { Confinement } from '../protocol';
import type { SandboxSpec } from '../types';

export class NoSandbox extends UsageError {
  constructor(
    /** What is wrong, and on further lines what mends it. */
    readonly problem: string,
  ) {
    super(`No sandbox works here. ${problem}\nOr set sandbox.mode to off, and commands run with all your rights.`);
  }
}

/** One operating system's way to confine commands. None is used before it has passed `prove`. */
export interface Backend {
  readonly name: string;
  /** Where commands find the files that Septet makes for them. */
  ownFolder(spec: SandboxSpec): string;
  confine(request: ConfineRequest): Promise<Confined>;
  /** The command line that runs a trusted program with nothing of the person's in sight but `dir`. */
  seeingOnly(dir: string, program: string): [string, ...string[]];
  /** Whether layers work on the file system of `dir`. */
  canLayer?(dir: string): Promise<boolean>;
}

export interface ConfineRequest {
  spec: SandboxSpec;
  env: Record<string, string>;
  /** The folder of the output pipes. */
  pipes: string;
  /** To be readable, where they exist and are neither secret nor the commands' own. */
  toolchains: string[];
  /** What commands find at these paths, in place of what the host has there. */
  files: Map<string, string | Buffer>;
  /** Ports of the host's loopback on which the operator has a registry. */
  registryPorts: number[];
}

export interface Confined {
  confinement: Confinement;
  env: Record<string, string>;
  /** Where commands find the pipes. */
  pipes: string;
}
