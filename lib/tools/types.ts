import type { z } from 'zod';

export interface Tool<Arguments = unknown> {
  name: string;
  description: string;
  parameters: z.ZodType<Arguments>;
  /** Changes nothing, so it may run beside other such calls of one reply. */
  readOnly?: boolean;
  /** Repeating it is waiting, not looping. */
  waits?: boolean;
  /** A call's id makes it run once: a retry with the same id gets the first result, or is told that it was cut off. */
  run(args: Arguments, call: { id: string; signal: AbortSignal }): Promise<ToolResult>;
}

export interface ToolResult {
  text: string;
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
