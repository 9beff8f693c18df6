import fc from 'fast-check';
import { Config } from '../../../domain/config';
import type { Message } from '../../../domain/models/conversation';
import { type ResolvedModel, resolveModel } from '../../../domain/models/providers';
import { turnsFor } from '../../../lib/gateway/history';
import { chat } from '../../../lib/gateway/wires/chat';

const config = Config.parse({
  models: { one: { provider: 'deepseek', model: 'one' }, two: { provider: 'mistral', model: 'two' } },
});
const model = fc.constantFrom('one', 'two').map((name) => resolveModel(name, config));
const id = fc.constantFrom('a', 'b', 'not legal');

const message = fc.oneof(
  fc.record({ role: fc.constant('user'), text: fc.string() }),
  fc.record({ role: fc.constant('tool'), callId: id, text: fc.string(), failed: fc.boolean() }),
  fc.tuple(model, fc.array(id, { maxLength: 2 }), fc.nat(5)).map(([by, ids, chance]) => ({
    role: 'assistant',
    text: 'Text.',
    calls: ids.map((id) => ({ id, name: 'shell', arguments: '{}' })),
    by,
    native: { api: by.api, providerIds: ids, replay: 'Reasoning.', restart: chance === 0 || undefined },
  })),
) as fc.Arbitrary<Message>;

async function bodyOf(model: ResolvedModel, messages: Message[], withReasoning: boolean): Promise<string> {
  const turns = turnsFor(model, messages, withReasoning);
  let body = '';
  await chat.send(
    { model, turns, system: 'Rules.', tools: [], budget: 1, conversationId: 'c', options: {} },
    async (_, init) => {
      body = String(init?.body);
      return new Response('');
    },
  );
  return JSON.stringify(JSON.parse(body));
}

test('a conversation that grows is sent just as it would be if it were new', async () => {
  const request = fc.record({ added: fc.array(message, { maxLength: 3 }), to: model, withReasoning: fc.boolean() });
  await fc.assert(
    fc.asyncProperty(fc.array(request, { maxLength: 30, size: 'max' }), async (requests) => {
      const messages: Message[] = [];
      for (const { added, to, withReasoning } of requests) {
        messages.push(...added);
        expect(await bodyOf(to, messages, withReasoning)).toBe(await bodyOf(to, [...messages], withReasoning));
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});
