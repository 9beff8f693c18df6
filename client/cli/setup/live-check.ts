import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { endingTool, refuseIfAny, specOf, type SeatTool } from '../../../activities/seats/calls';
import { runLoop } from '../../../activities/seats/loop';
import { Transcript } from '../../../activities/seats/transcript';
import type { Config, Env } from '../../../domain/config';
import { messageOf } from '../../../domain/errors';
import type { Entry } from '../../../domain/run/transcript';
import { createGateway } from '../../../lib/gateway/gateway';
import type { Gateway } from '../../../lib/gateway/types';

export interface LiveResult {
  model: string;
  ok: boolean;
  steps: number;
  seconds: number;
  tokens: number;
  /** Why it failed, or what the gateway warns of. */
  detail: string;
}

const MAX_STEPS = 4;
const OUTPUT_TOKENS = 4096;
const TIMEOUT_MS = 300_000;

/** Talks to every configured model, standbys included, each on its own so that none can stand in for another. */
export function checkModels(config: Config, env: Env): Promise<LiveResult[]> {
  const gateway = createGateway();
  return Promise.all(Object.keys(config.models).map((model) => converse(gateway, { config, env, model })));
}

/** The second step can succeed only if the provider takes back its own reasoning and call, and the tool's result. */
async function converse(
  gateway: Gateway,
  { config, env, model }: { config: Config; env: Env; model: string },
): Promise<LiveResult> {
  const word = randomUUID().slice(0, 6);
  const tools: SeatTool[] = [
    { name: 'get_word', description: 'Gives the word.', parameters: z.object({}), run: async () => ({ text: word }) },
    endingTool({
      name: 'submit_word',
      description: 'Submits the word.',
      form: z.object({ word: z.string() }),
      async conclude(form) {
        refuseIfAny(form.word.trim() === word ? [] : ['That is not the word. Call get_word.']);
        return { outcome: { kind: 'submitted' } };
      },
    }),
  ];
  const asking = { system: 'Act only through your tools.', tools: tools.map(specOf) };
  const opening: Entry = {
    kind: 'opening',
    ...asking,
    text: 'Call get_word, then submit_word with its result.',
    place: '',
  };
  const transcript = new Transcript([opening, { kind: 'turn', number: 1, heard: 0, lastStep: MAX_STEPS }]);
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const startedAt = Date.now();
  const warnings = new Set<string>();
  let tokens = 0;

  const failure = await runLoop({
    transcript,
    tools,
    signal,
    async model() {
      const reply = await gateway.complete({
        ...asking,
        config,
        env,
        signal,
        models: [model],
        messages: transcript.messages,
        maxOutputTokens: OUTPUT_TOKENS,
        conversationId: word,
        meter: { reserve: async () => ({ settle: async () => undefined }) },
      });
      tokens += reply.usage.input + reply.usage.output;
      for (const warning of reply.warnings) warnings.add(warning);
      return reply;
    },
    recalls: async () => [],
    save: async () => undefined,
    reopen: async () => opening,
    redact: (text) => text,
  }).then(({ outcome }) => ('reason' in outcome ? outcome.reason : undefined), messageOf);

  const seconds = Math.round((Date.now() - startedAt) / 100) / 10;
  return { model, ok: !failure, steps: transcript.step, seconds, tokens, detail: failure ?? [...warnings].join(' ') };
}
