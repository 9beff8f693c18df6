import type { z } from 'zod';
import { digest } from '../../infra/hash';

export interface Tool<Arguments = unknown> {
  name: string;
  description: string;
  parameters: z.ZodType<Arguments>;
  /** What the model is shown in place of `parameters`, for a tool whose server checks the arguments. */
  jsonSchema?: Record<string, unknown>;
  /** Changes nothing, so it may run beside other such calls of one reply. */
  readOnly?: boolean;
  /** Repeating it is waiting, not looping. */
  waits?: boolean;
  run(args: Arguments, call: Call): Promise<ToolResult>;
}

export interface Call {
  /** Makes it run once: a retry with the same id gets the first result, or is told that it was cut off. */
  id: string;
  signal: AbortSignal;
}

export interface ToolResult {
  text: string;
  /** `data` is base64. */
  images?: { name?: string; mediaType: string; data: string }[];
  failed?: boolean;
  /** The job whose final result this text gave, so that its recall is not sent. */
  reported?: string;
}

export interface Toolbox {
  tools: Tool[];
  /** Finished jobs that asked for a recall. The transcript knows which were `reported`, which makes it exactly once. */
  recalls(reported: ReadonlySet<string>): Promise<{ jobId: string; text: string }[]>;
}

export function defineTool<Arguments>(tool: Tool<Arguments>): Tool {
  return tool as Tool;
}

/** A short name that is the same on every retry of a call. */
export const nameOfCall = (prefix: string, callId: string): string => `${prefix}_${digest(callId, 10)}`;
