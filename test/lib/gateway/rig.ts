import { Config, type ModelConfig } from '../../../domain/config';
import type { Message, ToolSpec, Usage } from '../../../domain/models/conversation';
import { createGateway } from '../../../lib/gateway/gateway';
import type { GatewayError, Meter, ModelReply, ModelRequest } from '../../../lib/gateway/types';
import { type Answer, type Dialect, type Provider, startProvider } from '../../support/providers';

export const MODEL_IDS: Record<Dialect, string> = {
  openai: 'gpt-6.2-sol',
  xai: 'grok-4.7',
  anthropic: 'claude-sonnet-5-5',
  gemini: 'gemini-4-neon',
  deepseek: 'deepseek-v4-pro',
  kimi: 'kimi-k3',
  zai: 'glm-5.4',
  qwen: 'qwen3.8-max',
  mistral: 'mistral-large-4',
  openrouter: 'anthropic/claude-opus-5.5',
  vllm: 'kimi-k3',
  ollama: 'llama3',
  llamacpp: 'qwen3',
};
export const DIALECTS = Object.keys(MODEL_IDS) as Dialect[];
export const FORMATS: Dialect[] = ['deepseek', 'openai', 'anthropic'];

export const READ: ToolSpec = {
  name: 'read',
  description: 'Reads a file.',
  parameters: { type: 'object', properties: { path: { type: 'string' } } },
};
export const reads = (reasoning: string, ...paths: string[]): Answer => ({
  reasoning,
  calls: paths.map((path) => ({ name: 'read', arguments: { path } })),
});
export const DOWN: Answer = { error: { status: 503, body: { error: { message: 'Try later.' } } } };

const started: Provider[] = [];
afterEach(() => Promise.all(started.splice(0).map((provider) => provider.close())));

export type Setup = Dialect | ({ dialect: Dialect } & Partial<ModelConfig>);

/** A gateway with one strict provider for each model. Requests name all of the models, in this order. */
export async function rig<Name extends string>(setups: Record<Name, Setup>, timings: Record<string, string> = {}) {
  const at = {} as Record<Name, Provider>;
  const file = { providers: {} as any, models: {} as any, gateway: timings };
  const env: Record<string, string | undefined> = {};
  for (const [name, setup] of Object.entries(setups) as [Name, Setup][]) {
    const { dialect, ...model } = typeof setup === 'string' ? { dialect: setup } : setup;
    const provider = (at[name] = await startProvider(dialect));
    started.push(provider);
    file.providers[`${name}-host`] = provider.config;
    file.models[name] = { provider: `${name}-host`, model: MODEL_IDS[dialect], ...model };
    env[provider.keyVariable] = provider.key;
  }

  const config = Config.parse(file);
  const gateway = createGateway();
  const messages: Message[] = [{ role: 'user', text: 'Fix the bug.' }];
  const waits: string[] = [];
  const charges: (Parameters<Meter['reserve']>[0] & { settled?: { usage: Usage; usd: number | null } })[] = [];
  const meter: Meter = {
    async reserve(charge) {
      const index = charges.push({ ...charge }) - 1;
      return { settle: async (used) => void (charges[index]!.settled = used) };
    },
  };

  const ask = (overrides: Partial<ModelRequest> = {}): Promise<ModelReply> =>
    gateway.complete({
      config,
      env,
      models: Object.keys(setups),
      system: 'You are Code.',
      tools: [READ],
      messages,
      maxOutputTokens: 4096,
      conversationId: 'conversation-1',
      meter,
      signal: new AbortController().signal,
      onWait: (reason) => waits.push(reason),
      ...overrides,
    });

  /** One step of a seat's loop. The answer goes through JSON, as it does through the store. */
  async function step(overrides: Partial<ModelRequest> = {}): Promise<ModelReply> {
    const reply = await ask(overrides);
    messages.push(JSON.parse(JSON.stringify(reply.message)));
    for (const call of reply.message.calls) {
      messages.push({ role: 'tool', callId: call.id, text: `Result of ${call.arguments}`, failed: false });
    }
    messages.push({ role: 'user', text: 'Go on.' });
    return reply;
  }

  const failure = (overrides: Partial<ModelRequest> = {}): Promise<GatewayError> =>
    ask(overrides).then(
      (reply) => Promise.reject(new Error(`Expected a failure, got: ${reply.message.text}`)),
      (error) => error,
    );

  return { at, file, config, env, messages, waits, charges, ask, step, failure };
}

export function latch(): { released: Promise<void>; release(): void } {
  let release!: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  return { released, release };
}
