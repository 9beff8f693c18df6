import fc from 'fast-check';
import { turnsFor } from '../../../activities/gateway/history';
import { Config } from '../../../domain/config';
import type { Message } from '../../../domain/conversation';
import { resolveModel } from '../../../domain/providers';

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

test('a conversation that grows is sent just as it would be if it were new', () => {
  const request = fc.record({ added: fc.array(message, { maxLength: 3 }), to: model, withReasoning: fc.boolean() });
  fc.assert(
    fc.property(fc.array(request, { size: 'medium' }), (requests) => {
      const messages: Message[] = [];
      for (const { added, to, withReasoning } of requests) {
        messages.push(...added);
        expect(turnsFor(to, messages, withReasoning)).toEqual(turnsFor(to, [...messages], withReasoning));
      }
    }),
    { seed: 1, numRuns: 40 },
  );
});
