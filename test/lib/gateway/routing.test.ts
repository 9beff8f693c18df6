import { setTimeout as sleep } from 'node:timers/promises';
import { GatewayError, type Meter } from '../../../lib/gateway/types';
import { type Answer, breakAfter, holdAfter, sse } from '../../support/providers';
import { DOWN, FORMATS, latch, reads, rig } from './rig';

const status = (code: number, headers?: Record<string, string>): Answer => ({ error: { status: code, headers } });
const times = <T>(count: number, make: (n: number) => T): T[] => Array.from({ length: count }, (_, n) => make(n));
const by = (reply: { message: { by: { name: string } } }): string => reply.message.by.name;
const ONE_SLOT = { dialect: 'deepseek', slots: 1 } as const;

describe('standby', () => {
  test('finishes a conversation whose provider dies, which has it back on its return', async () => {
    const { at, step, waits } = await rig({ coder: 'deepseek', spare: 'anthropic' });
    at.coder.queue.push(reads('Mine.', 'a'));
    at.spare.queue.push(reads('Also mine.', 'b'));

    expect(by(await step())).toBe('coder');
    await at.coder.close();
    expect(by(await step())).toBe('spare');
    await at.coder.restart();
    expect(by(await step())).toBe('coder');

    expect(waits).toEqual([expect.stringMatching(/^coder \(coder-host\) is down .*Asking spare instead/)]);
    expect([...at.coder.refusals, ...at.spare.refusals]).toEqual([]);
  });

  test('is not asked a request that is our own fault', async () => {
    const { at, failure } = await rig({ coder: 'deepseek', spare: 'zai' });
    at.coder.queue.push(status(400), status(413));
    expect([(await failure()).kind, (await failure()).kind]).toEqual(['bad-request', 'overflow']);
    expect(at.spare.requests).toEqual([]);
  });

  test.each([
    [503, 503, 'outage'],
    [401, 503, 'outage'],
    [503, 402, 'outage'],
    [503, 400, 'outage'],
    [402, 429, 'rate-limit'],
    [401, 402, 'bad-key'],
    [402, 400, 'no-credit'],
    [503, 413, 'outage'],
    [429, 413, 'rate-limit'],
    [402, 413, 'overflow'],
  ])('%d and then %d is %s, and names both', async (first, second, kind) => {
    const { at, failure } = await rig({ coder: 'deepseek', spare: 'zai' });
    at.coder.queue.push(status(first));
    at.spare.queue.push(status(second));
    const message = expect.stringMatching(new RegExp(`^coder .*HTTP ${first}.*spare .*HTTP ${second}`));
    expect(await failure()).toMatchObject({ kind, message });
  });

  test('that is too small for the conversation has it shortened only once the first choice stays down', async () => {
    const { at, failure } = await rig({ coder: 'deepseek', spare: 'zai' }, { cooldown: '1h' });
    at.coder.respond = () => DOWN;
    at.spare.respond = () => status(413);
    for (const kind of ['outage', 'outage', 'overflow']) expect((await failure()).kind).toBe(kind);
  });
});

describe.each(FORMATS)('a stream from %s', (dialect) => {
  test('is discarded whole wherever it breaks', async () => {
    const { at, ask, charges } = await rig({ coder: dialect, spare: 'zai' });
    const answer = { ...reads('Hm.', 'never-run'), text: 'Discard this.' };
    const endsEarly =
      (count: number): Answer['deliver'] =>
      (response, events) =>
        response.end(events.slice(0, count).join(''));
    for (const deliver of times(9, (count) => [breakAfter(count), endsEarly(count)]).flat()) {
      at.coder.queue.push({ ...answer, deliver });
      expect((await ask()).message).toMatchObject({ text: expect.stringMatching(/^Hello/), calls: [] });
      await ask();
    }
    expect(charges.every(({ settled }) => settled)).toBe(true);
  });

  test('that always breaks is asked for three times, then from the standby', async () => {
    const { at, ask } = await rig({ coder: dialect, spare: 'zai' });
    at.coder.respond = () => ({ text: 'Half of this.', deliver: breakAfter(3) });
    expect(by(await ask())).toBe('spare');
    expect(at.coder.requests).toHaveLength(3);
  });

  test('ends at once on an abort, with its reason, and is paid for', async () => {
    const { at, ask, charges } = await rig({ coder: dialect, spare: 'zai' });
    const controller = new AbortController();
    const reason = new Error('cancelled by the person');
    at.coder.queue.push({ text: 'Half of this.', deliver: holdAfter(3, latch().released) });

    await expect(ask({ signal: controller.signal, onPiece: () => controller.abort(reason) })).rejects.toBe(reason);
    await expect(ask({ signal: controller.signal })).rejects.toBe(reason);

    expect(charges).toHaveLength(1);
    expect(charges[0]!.settled!.usd).toBeGreaterThan(0);
  });

  test('that is not JSON is an outage', async () => {
    const { at, failure } = await rig({ coder: dialect });
    at.coder.queue.push({ deliver: (response) => response.end('event: message_start\ndata: {"type":\n\n') });
    expect(await failure()).toMatchObject({ kind: 'outage', message: expect.stringContaining('not valid') });
  });
});

test('a whole answer is kept when the connection breaks before its usage', async () => {
  const { at, ask } = await rig({ coder: 'deepseek' });
  at.coder.queue.push({ text: 'All of it.', deliver: breakAfter(-2) });
  expect(await ask()).toMatchObject({ message: { text: 'All of it.' }, usage: { output: 3 } });
});

test('an answer that outlasts the deadline is not asked for again', async () => {
  const { at, failure } = await rig({ coder: 'deepseek' }, { deadline: '1s' });
  at.coder.respond = () => ({ text: 'Half of this.', deliver: holdAfter(2, latch().released) });
  expect(await failure()).toMatchObject({ kind: 'outage', message: expect.stringContaining('within 1 s') });
  expect(at.coder.requests.length).toBeLessThan(2);
});

test('limits too long for a timer mean never', async () => {
  const never = { queueWait: '999d', deadline: '999d', byteStall: '999d', outputStall: '999d' };
  const { at, ask } = await rig({ coder: ONE_SLOT, spare: 'zai' }, never);
  at.coder.respond = () => sleep(30, { text: 'Done.' });
  expect((await Promise.all([ask(), ask()])).map(by)).toEqual(['coder', 'coder']);
});

describe('slots', () => {
  test('under load, the circuit stays closed and every request stays on the primary, in order', async () => {
    const { at, ask } = await rig({ coder: { ...ONE_SLOT, slots: 4 }, spare: 'zai' }, { queueWait: '2m' });
    const full = at.coder.received(4);
    at.coder.respond = () => full.then(() => sleep(2, { text: 'Done.' }));
    const order: number[] = [];
    const meter = (n: number): Meter => ({ reserve: async () => (order.push(n), { settle: async () => undefined }) });

    const replies = await Promise.all(times(120, (n) => ask({ meter: meter(n) })));

    expect(new Set(replies.map(by))).toEqual(new Set(['coder']));
    expect(at.coder.peak).toBe(4);
    expect(order).toEqual(times(120, (n) => n));
  });

  test('requests that wait too long go to the standby, and that opens no circuit', async () => {
    const { at, ask, waits } = await rig({ coder: ONE_SLOT, spare: 'zai' }, { queueWait: '30ms', cooldown: '1h' });
    const { released, release } = latch();
    at.coder.queue.push({ text: 'Slow.', deliver: holdAfter(1, released) });
    const slow = ask();

    expect((await Promise.all(times(10, () => ask()))).map(by)).toEqual(times(10, () => 'spare'));
    release();
    expect([by(await slow), by(await ask())]).toEqual(['coder', 'coder']);
    expect(waits).toContain("All of coder's slots are busy; waiting for one.");
    expect(waits).toContain('coder has no free slot. Asking spare instead.');
  });

  test('with no usable standby, a request keeps waiting', async () => {
    const { at, env, ask } = await rig({ coder: ONE_SLOT, down: 'zai', keyless: 'qwen' }, { queueWait: '10ms' });
    delete env[at.keyless.keyVariable];
    at.down.respond = () => DOWN;
    at.coder.queue.push({
      text: 'Slow.',
      deliver: holdAfter(
        1,
        at.down.received(1).then(() => sleep(60)),
      ),
    });
    expect((await Promise.all([ask(), ask(), ask({ models: ['coder'] })])).map(by)).toEqual([
      'coder',
      'coder',
      'coder',
    ]);
  });

  test('when all models are full, the first free slot wins; an abort gives up its place', async () => {
    const { at, ask } = await rig({ coder: ONE_SLOT, spare: ONE_SLOT }, { queueWait: '1ms' });
    const [coder, spare] = [latch(), latch()];
    at.coder.queue.push({ text: 'Slow.', deliver: holdAfter(1, coder.released) });
    at.spare.queue.push({ text: 'Slow.', deliver: holdAfter(1, spare.released) });
    const held = [ask({ models: ['coder'] }), ask({ models: ['spare'] })];

    const controller = new AbortController();
    const [leaving, staying] = [ask({ signal: controller.signal }), ask()];
    await sleep(20);
    controller.abort('left');
    await expect(leaving).rejects.toBe('left');
    coder.release();
    expect(by(await staying)).toBe('coder');

    spare.release();
    await Promise.all(held);
    expect(by(await ask({ models: ['spare'] }))).toBe('spare');
    expect([at.coder.requests.length, at.spare.requests.length]).toEqual([2, 2]);
  });
});

describe('the circuit', () => {
  test('opens after three failures, and says why and for how long', async () => {
    const { at, ask, failure } = await rig({ coder: 'deepseek', spare: 'zai' }, { cooldown: '1h' });
    at.coder.respond = () => DOWN;
    for (let n = 0; n < 6; n++) expect(by(await ask())).toBe('spare');

    const error = await failure({ models: ['coder'] });
    expect(error).toMatchObject({ kind: 'outage', message: 'coder (coder-host) is down (HTTP 503: Try later.).' });
    expect(error.retryAfterMs).toBeGreaterThan(3_000_000);
    expect(at.coder.requests).toHaveLength(3);
  });

  test('lets one probe through: a cancelled one is replaced, and a good one closes it', async () => {
    const { at, ask } = await rig({ coder: 'deepseek', spare: 'zai' }, { cooldown: '10ms' });
    const { released, release } = latch();
    at.coder.queue.push(
      DOWN,
      DOWN,
      DOWN,
      { deliver: () => undefined },
      { text: 'Back.', deliver: holdAfter(0, released) },
    );
    for (let n = 0; n < 3; n++) await ask();
    await sleep(30);

    const controller = new AbortController();
    const cancelled = ask({ signal: controller.signal });
    await at.coder.received(4);
    controller.abort('left');
    await expect(cancelled).rejects.toBe('left');

    const probe = ask();
    expect((await Promise.all(times(5, () => ask()))).map(by)).toEqual(times(5, () => 'spare'));
    release();
    expect(by(await probe)).toBe('coder');
    expect((await Promise.all(times(5, () => ask()))).map(by)).toEqual(times(5, () => 'coder'));
  });

  test('opens again when the probe fails', async () => {
    const { at, config, failure } = await rig({ coder: 'deepseek' }, { cooldown: '10ms' });
    at.coder.respond = () => DOWN;
    for (let n = 0; n < 3; n++) await failure();
    await sleep(30);
    config.gateway.cooldown = 3_600_000;
    for (let n = 0; n < 3; n++) await failure();
    expect(at.coder.requests).toHaveLength(4);
  });

  test('is not opened by our bad requests, our cancellations or the meter', async () => {
    const { at, ask, failure } = await rig({ coder: ONE_SLOT }, { cooldown: '1h' });
    const errors = [new GatewayError('limit', 'Spent.'), new GatewayError('outage', 'No store.'), new Error('Fenced.')];
    for (const error of [...errors, ...errors]) {
      await expect(ask({ meter: { reserve: () => Promise.reject(error) } })).rejects.toBe(error);
      await expect(ask({ meter: { reserve: async () => ({ settle: () => Promise.reject(error) }) } })).rejects.toBe(
        error,
      );
    }
    for (let n = 0; n < 4; n++) {
      const controller = new AbortController();
      at.coder.queue.push(status(400), { deliver: () => controller.abort('left') });
      expect((await failure()).kind).toBe('bad-request');
      await expect(ask({ signal: controller.signal })).rejects.toBe('left');
    }
    expect(by(await ask())).toBe('coder');
  });

  test('honours Retry-After from the first refusal, and tells the shortest wait', async () => {
    const { at, ask, failure } = await rig({ coder: 'deepseek', spare: 'zai' });
    at.coder.queue.push(status(429, { 'retry-after': '600' }));
    at.spare.queue.push({ text: 'One.' }, { text: 'Two.' }, status(429, { 'retry-after': '300' }));
    expect([by(await ask()), by(await ask())]).toEqual(['spare', 'spare']);

    const { kind, retryAfterMs } = await failure();
    expect([kind, retryAfterMs! > 200_000, retryAfterMs! <= 300_000]).toEqual(['rate-limit', true, true]);
    expect(at.coder.requests).toHaveLength(1);
  });
});

describe('keys', () => {
  test.each(FORMATS)('a key that %s refuses is not repeated, and a corrected one works at once', async (dialect) => {
    const { at, env, ask, failure } = await rig({ coder: dialect });
    const { keyVariable, key } = at.coder;
    for (const wrong of ['sk-wrong-secret', 'sk-wrong\nsecret', 'sk-wrong-비밀', '', undefined]) {
      env[keyVariable] = wrong;
      const error = await failure();
      expect(error).toMatchObject({ kind: 'bad-key', message: expect.stringContaining(`set ${keyVariable}`) });
      expect(error.stack).not.toContain('sk-wrong');
    }
    env[keyVariable] = `${key}\r\n`;
    expect(by(await ask())).toBe('coder');
  });

  test.each(FORMATS)("nothing from the SDKs' own variables reaches %s", async (dialect) => {
    const { at, config, ask } = await rig({ coder: dialect });
    const names = ['API_KEY', 'AUTH_TOKEN', 'ORG_ID', 'PROJECT_ID', 'CUSTOM_HEADERS'];
    const planted = names.flatMap((name) =>
      [`OPENAI_${name}`, `ANTHROPIC_${name}`].map((variable) => [variable, 'x-leak: leak']),
    );
    const replaced = jest.replaceProperty(process, 'env', { ...process.env, ...Object.fromEntries(planted) });
    delete config.providers['coder-host']!.apiKeyEnv;
    at.coder.key = undefined;
    await ask({ env: process.env }).finally(() => replaced.restore());
    expect(JSON.stringify(at.coder.requests[0]!.headers)).not.toMatch(/leak|authorization|api-key/);
  });

  test('a redirect is not followed', async () => {
    const { at, failure } = await rig({ coder: 'anthropic', other: 'anthropic' });
    at.coder.queue.push(status(307, { location: `${at.other.baseUrl}/v1/messages` }));
    expect((await failure({ models: ['coder'] })).kind).toBe('bad-request');
    expect(at.other.requests).toEqual([]);
  });

  test.each(['openai', 'anthropic', 'gemini'] as const)(
    'a conversation at %s survives a change of account',
    async (dialect) => {
      const { at, step } = await rig({ coder: dialect });
      at.coder.respond = () => reads('Hm.', 'a');
      await step();
      at.coder.forget();
      for (let n = 0; n < 3; n++) await step();
      expect(at.coder.refusals).toHaveLength(1);
    },
  );
});

describe('errors inside a 200', () => {
  const failed = (code: string): string =>
    sse({ type: 'response.failed', response: { error: { code, message: 'No.' } } });
  const finish = (reason: string): string => sse({ choices: [{ delta: {}, finish_reason: reason }] });

  test.each([
    ['openai', failed('server_error'), 'outage'],
    ['openai', failed('context_length_exceeded'), 'overflow'],
    ['openai', sse({ type: 'error', code: 'rate_limit_exceeded', message: 'Slow.' }, 'error'), 'rate-limit'],
    ['openrouter', sse({ error: { code: 402, message: 'Add credits.' } }), 'no-credit'],
    ...['bio_policy', 'cyber_policy', 'data_residency_mismatch'].map(
      (code) => ['openai', failed(code), 'declined'] as const,
    ),
    ['openrouter', finish('error'), 'outage'],
    ['deepseek', finish('insufficient_system_resource'), 'outage'],
    ['zai', finish('model_context_window_exceeded'), 'overflow'],
    ['anthropic', sse({ type: 'error', error: { type: 'invalid_request_error' } }, 'error'), 'bad-request'],
  ] as const)('%s: %j is %s', async (dialect, event, kind) => {
    const { at, failure } = await rig({ coder: dialect });
    at.coder.queue.push({ deliver: (response) => response.end(event) });
    expect((await failure()).kind).toBe(kind);
  });

  test('a JSON body instead of a stream is classified like any other', async () => {
    const { at, failure } = await rig({ coder: 'zai' });
    at.coder.queue.push({ error: { status: 200, body: { error: { code: '1113', message: 'Recharge.' } } } });
    expect(await failure()).toMatchObject({ kind: 'no-credit', message: expect.stringContaining('Recharge.') });
  });
});
