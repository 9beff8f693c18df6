import { type Answer, sse } from '../../support/providers';
import { DOWN, FORMATS, reads, rig } from './rig';

const GONE: Answer = { error: { status: 404, body: { error: { message: 'No such model.' } } } };
const REFUSED: Answer = { text: 'I cannot help with that.', refused: true };

describe.each(FORMATS)('%s', (dialect) => {
  test.each([GONE, REFUSED])(
    '%j gives the conversation to the standby, and the person is told once',
    async (answer) => {
      const { at, ask, step } = await rig({ first: dialect, spare: 'zai' });
      at.first.queue.push(answer);
      at.spare.respond = () => reads('Hm.', 'a');
      const replies = [await step(), await step(), await step()];
      expect(replies.map(({ message }) => message.by.name)).toEqual(['spare', 'spare', 'spare']);
      expect(replies.flatMap(({ warnings }) => warnings)).toEqual([
        expect.stringMatching(/^first .* will not serve .* spare took over/),
      ]);
      expect((await ask({ messages: [{ role: 'user', text: 'Something else.' }] })).message.by.name).toBe('first');
    },
  );
});

test('when all refuse, the error says so, and what each said', async () => {
  const { at, failure, charges } = await rig({ first: 'anthropic', spare: 'zai' });
  at.first.queue.push(REFUSED);
  at.spare.queue.push(GONE);
  expect(await failure()).toMatchObject({
    kind: 'declined',
    message: expect.stringMatching(/^All 2 models .* refused .*first .*safety filter.*spare .*No such model/),
  });
  expect(charges[0]!.settled!.usd).toBeGreaterThan(0);
});

test('a refusal is not paid for again while the standby is down', async () => {
  const { at, ask, failure } = await rig({ first: 'anthropic', spare: 'zai' });
  at.first.queue.push(REFUSED);
  at.spare.queue.push(DOWN, DOWN);
  expect([(await failure()).kind, (await failure()).kind]).toEqual(['outage', 'outage']);
  expect([(await ask()).message.by.name, at.first.requests.length]).toEqual(['spare', 1]);
});

test('an empty answer goes to the standby for one step, and to the caller if there is none', async () => {
  const { at, ask, step } = await rig({ first: 'openrouter', spare: 'zai' });
  at.first.queue.push({}, { text: 'Warm.' }, {});
  expect([(await step()).message.by.name, (await step()).message.text]).toEqual(['spare', 'Warm.']);
  expect(await ask({ models: ['first'] })).toMatchObject({ finish: 'done', message: { text: '' }, warnings: [] });
});

test("OpenRouter's error for a spent budget is an answer that was cut off", async () => {
  const { at, ask } = await rig({ routed: 'openrouter' });
  const error = sse({ error: { code: 400, message: 'Stopped.', metadata: { error_type: 'max_tokens_exceeded' } } });
  at.routed.queue.push({ text: 'Half', deliver: (response, events) => response.end(events[1] + error) });
  expect((await ask()).finish).toBe('length');
});
