import type { ToolCall } from '../../domain/models/conversation';
import { wroteCallAsText } from '../../domain/models/text-calls';
import type { Said } from '../../domain/questions/questions';
import type { Outcome } from '../../domain/run/assignment';
import type { Entry } from '../../domain/run/transcript';
import { GatewayError, type ModelReply } from '../../lib/gateway/types';
import { findTool } from '../../lib/tools/calls';
import type { Toolbox } from '../../lib/tools/types';
import { personsWords } from './brief';
import { runCall, type Ending, type SeatTool } from './calls';
import { OverLimit } from './over-limit';
import { limitReached } from './stuck';
import { FULL, MIN_STEPS_BETWEEN_SUMMARIES, SUMMARY_REQUEST, summaryOf, USEFUL_CONTEXT } from './summary';
import type { Transcript } from './transcript';

export interface Loop {
  transcript: Transcript;
  tools: SeatTool[];
  recalls: Toolbox['recalls'];
  /** All that the person has said by now, for a seat that acts on it. */
  said?(): Promise<readonly Said[]>;
  /** Asks for the next reply to the transcript's conversation. */
  model(): Promise<ModelReply>;
  /** Stores what was added to the transcript. Nothing is asked or run until what led to it is stored. */
  save(doing: string): Promise<void>;
  /** The opening of a fresh conversation that carries on from a summary. */
  reopen(summary: string): Promise<Entry>;
  redact(text: string): string;
  signal: AbortSignal;
}

/** The one loop of every seat and agent. It picks up wherever the transcript stops, and runs to the turn's end. */
export async function runLoop(loop: Loop): Promise<Ending> {
  const { transcript, tools, signal } = loop;
  for (;;) {
    signal.throwIfAborted();
    const ending = await runOwedCalls(loop);
    if (ending) return ending;
    if (transcript.summary === 'given') transcript.add(await loop.reopen(summaryOf(transcript)));

    const limit = limitReached(transcript, tools);
    if (limit) return { outcome: limit };

    if (transcript.needsPrompt) await prompt(loop);
    if (!transcript.summary) await passOnWords(loop);
    await loop.save('thinking');
    try {
      const { message, finish, usage, contextTokens } = await loop.model();
      const fullness = (usage.input + usage.output) / Math.min(contextTokens, USEFUL_CONTEXT);
      transcript.add({ kind: 'message', message, fullness, cut: finish === 'length' ? true : undefined });
    } catch (error) {
      const outcome = await afterRefusal(loop, error);
      if (outcome) return { outcome };
    }
  }
}

/** Runs the last reply's calls in order, with read-only neighbours side by side. Every call gets exactly one result. */
async function runOwedCalls({ transcript, tools, signal, save, redact }: Loop): Promise<Ending | undefined> {
  const toolOf = (call: ToolCall): SeatTool | undefined => findTool(tools, call.name);
  for (let [next] = transcript.owed; next; [next] = transcript.owed) {
    if (toolOf(next)?.ends && transcript.replies.at(-1)?.failed.length) {
      transcript.answer(next, { text: 'Not run, since an earlier call of this reply failed.', failed: true });
      continue;
    }
    const writer = transcript.owed.findIndex((call) => !toolOf(call)?.readOnly);
    const batch = transcript.owed.slice(0, writer < 0 ? undefined : Math.max(writer, 1));
    await save(redact(describe(next)));
    const results = await Promise.all(batch.map(async (call) => ({ call, ...(await runCall(tools, call, signal)) })));
    for (const result of results) transcript.answer(result.call, { ...result, text: redact(result.text) });

    const ending = results[0]?.ending;
    if (ending) {
      for (const call of transcript.owed) transcript.answer(call, { text: `Not run: it came after ${next.name}.` });
      return ending;
    }
  }
  return undefined;
}

/** The program's line between a step and the next: finished jobs, what was wrong with the reply, and the step count. */
async function prompt({ transcript, tools, recalls, redact }: Loop): Promise<void> {
  if (transcript.fullness > FULL && stepsInConversation(transcript) >= MIN_STEPS_BETWEEN_SUMMARIES) {
    transcript.say(SUMMARY_REQUEST, { asksSummary: true });
    return;
  }
  const finished = await recalls(transcript.reportedJobs);
  const lines = finished.map(({ text }) => redact(text));
  const reply = transcript.replies.at(-1);
  if (reply?.cut)
    lines.push('Your reply was cut off at the output limit, and none of it was used. Take smaller steps.');
  else if (reply && wroteCallAsText(reply.message, tools)) {
    lines.push('Your call arrived as plain text, so it did not run. Make it as a tool call.');
  } else if (reply?.calls.length === 0) {
    const endings = tools.filter(({ ends }) => ends).map(({ name }) => name);
    lines.push(`Nobody reads plain text here. Go on with your tools, and finish by calling ${endings.join(' or ')}.`);
  }
  lines.push(`Step ${transcript.step + 1} of ${transcript.turn?.lastStep}.`);
  transcript.addAside(lines.join('\n\n'), {
    reported: finished.length > 0 ? finished.map(({ jobId }) => jobId) : undefined,
  });
}

/** As a message of their own, since models rightly distrust orders that stand in a tool's result. */
async function passOnWords({ transcript, said, redact }: Loop): Promise<void> {
  const all = (await said?.()) ?? [];
  const words = personsWords(all.slice(transcript.heard));
  if (words)
    transcript.say(redact(`${words}\n\nThis came while you worked. Heed it from now on.`), { heard: all.length });
}

/** An outage is thrown on, for Temporal to retry. What waiting cannot mend ends the turn. */
async function afterRefusal({ transcript, reopen }: Loop, error: unknown): Promise<Outcome | undefined> {
  if (!(error instanceof GatewayError) || error.kind === 'outage' || error.kind === 'rate-limit') throw error;
  if (error instanceof OverLimit)
    return { kind: 'limit', limit: 'money', reason: error.message, raiseTo: error.raiseTo };
  if (error.kind !== 'overflow') return { kind: 'parked', reason: error.message };
  if (stepsInConversation(transcript) === 0) {
    return {
      kind: 'parked',
      reason: `The brief alone overflows the model's context. Seat a larger model. ${error.message}`,
    };
  }
  const inVain = transcript.openedAt.length > 1 && stepsInConversation(transcript) < MIN_STEPS_BETWEEN_SUMMARIES;
  transcript.add(await reopen(summaryOf(transcript)));
  return inVain
    ? { kind: 'limit', limit: 'stuck', reason: 'Its context overflows again right after a summary.' }
    : undefined;
}

function stepsInConversation({ step, openedAt, opening }: Transcript): number {
  const earlier = opening?.earlier?.messages.filter(({ role }) => role === 'assistant').length ?? 0;
  return earlier + step - (openedAt.at(-1) ?? 0);
}

/** The tool, and the start of its first text argument: a command, a path or a pattern. */
function describe(call: ToolCall): string {
  const subject = /:\s*"((?:[^"\\]|\\.){1,200})/.exec(call.arguments.slice(0, 2000))?.[1] ?? '';
  return `${call.name.slice(0, 40)} ${subject.replace(/\\n/g, ' ').replace(/\\(.)/g, '$1')}`.trim();
}
