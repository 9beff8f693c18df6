import type { z } from 'zod';
import { ToolError } from '../../domain/errors';
import type { ToolCall } from '../../domain/models/conversation';
import type { Outcome } from '../../domain/run/assignment';
import type { RunEvent } from '../../domain/run/journal';
import { callTool } from '../../lib/tools/calls';
import { type Tool, type ToolResult } from '../../lib/tools/types';

/** How a turn ends: the outcome for the workflow, and the events that are stored with it, all or nothing. */
export interface Ending {
  outcome: Outcome;
  events?: RunEvent[];
}

export interface SeatResult extends ToolResult {
  ending?: Ending;
}

export interface SeatTool extends Tool {
  /** A call that succeeds ends the turn. */
  ends?: true;
  run(args: unknown, call: { id: string; signal: AbortSignal }): Promise<SeatResult>;
}

/** A tool that ends the turn. `conclude` throws a `ToolError` to hand the form back. */
export function endingTool<Form>(tool: {
  name: string;
  description: string;
  form: z.ZodType<Form>;
  conclude(form: Form, call: { id: string; signal: AbortSignal }): Promise<Ending>;
}): SeatTool {
  const { name, description, form, conclude } = tool;
  const run: SeatTool['run'] = async (args, call) => ({
    text: 'Received.',
    ending: await conclude(args as Form, call),
  });
  return { name, description, parameters: form, ends: true, run };
}

export function submitted(...events: RunEvent[]): Ending {
  return { outcome: { kind: 'submitted' }, events };
}

export function refuseIfAny(problems: string[]): void {
  if (problems.length > 0) throw new ToolError(['Not accepted:', ...problems.map((text) => `- ${text}`)].join('\n'));
}

/** What is wrong with `entries` as exactly one for each of `due`. */
export function coverage(what: string, due: { id: string }[], entries: { id: string }[]): string[] {
  const [wanted, given] = [due.map(({ id }) => id), entries.map(({ id }) => id)];
  const expected = wanted.length > 0 ? `Expected: ${wanted.join(', ')}.` : 'None is expected.';
  return [
    ...wanted.filter((id) => !given.includes(id)).map((id) => `${what} is missing for ${id}.`),
    ...given
      .filter((id) => !wanted.includes(id))
      .map((id) => `${what} names ${id}, which is not asked for. ${expected}`),
    ...repeated(given).map((id) => `${what} is given more than once for ${id}.`),
  ];
}

export function repeated(ids: string[]): string[] {
  const seen = new Set<string>();
  return [...new Set(ids.filter((id) => seen.has(id) || !seen.add(id)))];
}

/** Runs one call. The model's mistakes come back as failed results; any other error is the program's, and is thrown. */
export async function runCall(tools: SeatTool[], call: ToolCall, signal: AbortSignal): Promise<SeatResult> {
  try {
    return await callTool(tools, call.name, call.arguments, { id: call.id, signal });
  } catch (error) {
    if (error instanceof ToolError) return { text: error.message, failed: true };
    throw error;
  }
}
