import { z } from 'zod';
import { endingTool, type SeatTool, submitted } from '../../../activities/seats/calls';
import { type Loop, runLoop } from '../../../activities/seats/loop';
import { OverLimit } from '../../../activities/seats/over-limit';
import { SUMMARY_REQUEST } from '../../../activities/seats/summary';
import { Transcript } from '../../../activities/seats/transcript';
import { ToolError } from '../../../domain/errors';
import type { Message } from '../../../domain/models/conversation';
import type { Said } from '../../../domain/questions/questions';
import type { Entry } from '../../../domain/run/transcript';
import { GatewayError, type ModelReply } from '../../../lib/gateway/types';

/** A call is `tool argument`. An error is thrown in place of a reply. */
type Reply = string[] | { calls?: string[]; text?: string; cut?: true; tokens?: number } | Error;

const CONTEXT_TOKENS = 1000;
const SUBMITTED = { kind: 'submitted' };
const opening = (text: string): Entry => ({ kind: 'opening', system: '', tools: [], text, place: '' });
const wordsOf = (messages: Message[]): string => messages.map(({ text }) => text).join('\n');

/** A seat with a fake model, tools that note what they do, and a list for a database. */
class Seat {
  readonly stored: Entry[];
  /** Each request's conversation. */
  readonly requests: Message[][] = [];
  readonly deeds: string[] = [];
  readonly doing: string[] = [];
  readonly stop = new AbortController();
  finishedJobs: string[] = [];
  readonly said: Said[] = [];
  /** Called before each write to the database. */
  onSave = (): void => undefined;

  constructor(
    /** By the number of replies that the transcript holds, or else in order of asking. */
    private readonly replies: Reply[] | ((step: number) => Reply),
    lastStep = 50,
  ) {
    this.stored = [opening('The brief.'), { kind: 'turn', number: 1, heard: 0, lastStep }];
  }

  /** One attempt, from what is stored. */
  async work(): Promise<unknown> {
    const transcript = new Transcript(structuredClone(this.stored));
    const save: Loop['save'] = async (doing) => {
      this.onSave();
      this.doing.push(doing);
      this.stored.push(...transcript.takeUnsaved());
    };
    const { outcome } = await runLoop({
      transcript,
      save,
      tools: this.tools(),
      said: async () => this.said,
      model: async () => this.reply(transcript),
      recalls: async (reported) =>
        this.finishedJobs.filter((id) => !reported.has(id)).map((jobId) => ({ jobId, text: `${jobId} is over` })),
      reopen: async (summary) => ({ ...opening(`The brief again. ${summary}`), heard: 0 }),
      redact: (text) => text.replaceAll('hunter2', '[secret]'),
      signal: this.stop.signal,
    });
    await save('done');
    return outcome;
  }

  get results(): { text: string; failed: boolean }[] {
    return this.stored.flatMap((entry) =>
      entry.kind === 'message' && entry.message.role === 'tool' ? entry.message : [],
    );
  }

  private reply({ messages, step }: Transcript): ModelReply {
    this.requests.push(structuredClone(messages));
    const given = typeof this.replies === 'function' ? this.replies(step) : this.replies.shift();
    if (!given || given instanceof Error) throw given ?? new Error('The model was asked once too often.');
    const { calls = [], text = '', cut, tokens = 10 } = Array.isArray(given) ? { calls: given } : (given as any);
    const made = calls.map((call: string, at: number) => {
      const [name, what] = call.split(' ');
      return { id: `${step}.${at}`, name, arguments: what === '{' ? what : JSON.stringify({ what }) };
    });
    return {
      message: { role: 'assistant', text, calls: made },
      finish: cut ? 'length' : 'done',
      usage: { input: tokens, output: 0 },
      contextTokens: CONTEXT_TOKENS,
    } as ModelReply;
  }

  private tools(): SeatTool[] {
    const parameters = z.object({ what: z.string() });
    const tool = (name: string, traits = {}): SeatTool => ({
      ...{ name, description: name, parameters, ...traits },
      run: async ({ what }, { id }) => {
        this.deeds.push(`${id} begins`);
        await new Promise(setImmediate);
        this.deeds.push(`${id} ends`);
        if (what === 'bug') throw new Error('A bug in the program.');
        if (what === 'nothing') throw new ToolError('There is nothing.');
        return { text: `${name} did ${what}`, reported: name === 'wait' ? what : undefined };
      },
    });
    const submit = endingTool({
      ...{ name: 'submit', description: 'Ends the turn.', form: parameters },
      conclude: ({ what }) => (what === 'work' ? Promise.resolve(submitted()) : Promise.reject(new ToolError('No.'))),
    });
    return [tool('read', { readOnly: true }), tool('write'), tool('wait', { waits: true }), submit];
  }
}

describe("a reply's calls", () => {
  test('run in order, with only read-only neighbours side by side, and the model gets each result', async () => {
    const seat = new Seat([['read a', 'read b', 'write c', 'read d'], ['submit work']]);
    expect(await seat.work()).toEqual(SUBMITTED);
    expect(seat.deeds.join()).toBe('0.0 begins,0.1 begins,0.0 ends,0.1 ends,0.2 begins,0.2 ends,0.3 begins,0.3 ends');
    expect(wordsOf(seat.requests[1])).toMatch(/read did a\nread did b\nwrite did c\nread did d\s[^]*\b2 of 50/);
  });

  test("that are the model's mistakes fail one by one, and keep a form in the same reply from being taken", async () => {
    const seat = new Seat([
      ['fly away', 'write {', 'write', 'read nothing', 'write a', 'submit work'],
      ['submit work'],
    ]);
    expect(await seat.work()).toEqual(SUBMITTED);
    expect(seat.results.map(({ failed }) => failed)).toEqual([true, true, true, true, false, true, false]);
  });

  test('after the form are answered, and not run', async () => {
    const seat = new Seat([['submit work', 'write late']]);
    expect(await seat.work()).toEqual(SUBMITTED);
    expect([seat.results.length, seat.deeds]).toEqual([2, []]);
  });

  test('are neither run nor sent back when the reply was cut off', async () => {
    const seat = new Seat([{ calls: ['write half'], cut: true }, ['submit work']]);
    await seat.work();
    expect([seat.deeds, seat.requests[1].map(({ role }) => role)]).toEqual([[], ['user', 'user']]);
  });

  test("that meet a fault of the program's end the attempt, and the model hears nothing of it", async () => {
    const seat = new Seat([['write bug']]);
    await expect(seat.work()).rejects.toThrow('A bug in the program.');
    expect(seat.results).toEqual([]);
  });
});

test('a note comes at the next step, once in a conversation, through a crash and a summary', async () => {
  const seat = new Seat((step) => {
    if (step === 0) seat.said.push({ id: 'M1', about: 'A note', text: 'Leave hunter2 alone.', by: 'me' });
    if (seat.requests.length === 2) return new GatewayError('outage', 'Down.');
    return [['read a'], ['read b'], { calls: ['read c'], tokens: 900 }, { text: 'My notes.' }][step] ?? ['submit work'];
  });
  await expect(seat.work()).rejects.toThrow('Down.');
  expect(await seat.work()).toEqual(SUBMITTED);
  const copies = seat.requests.map((messages) => wordsOf(messages).split('Leave [secret] alone.').length - 1);
  expect([copies, seat.requests[1].at(-1).role]).toEqual([[0, 1, 1, 1, 1, 1], 'user']);
  expect(seat.requests.at(-1)[0].text).toContain('My notes.');
});

test('a secret reaches neither the model nor the status, from a result or from a job', async () => {
  const seat = new Seat([['read hunter2'], ['submit work']]);
  seat.finishedJobs = ['hunter2'];
  await seat.work();
  expect(wordsOf(seat.requests[1])).toMatch(/read did \[secret][^]*\[secret] is over/);
  expect(seat.doing).toContain('read [secret]');
});

test('a finished job is told of once, and not at all if a tool has given its result', async () => {
  const seat = new Seat([['wait job1'], ['read a'], ['submit work']]);
  seat.finishedJobs = ['job1', 'job2'];
  await seat.work();
  expect(wordsOf(seat.requests[2]).match(/\w+ is over/g)).toEqual(['job2 is over']);
});

test('a crash at any write loses no stored step, and each request only extends the one before', async () => {
  const replies: Reply[] = [
    ['read a', 'write b', 'write c'],
    { text: 'Hm.' },
    { calls: ['write half'], cut: true },
    ['submit nonsense'],
    ['write d', 'submit work'],
  ];
  const seatOf = () => Object.assign(new Seat((step) => replies[step]), { finishedJobs: ['job1'] });
  const whole = seatOf();
  await whole.work();
  for (const [at, request] of whole.requests.slice(1).entries()) {
    expect(request.slice(0, whole.requests[at].length)).toEqual(whole.requests[at]);
  }

  for (let crashAt = 0; crashAt < whole.doing.length; crashAt++) {
    const seat = seatOf();
    let writes = 0;
    seat.onSave = () => {
      if (writes++ === crashAt) throw new Error('A crash.');
    };
    await expect(seat.work()).rejects.toThrow('A crash.');
    expect(await seat.work()).toEqual(SUBMITTED);
    expect(seat.stored).toEqual(whole.stored);
    // Only the one request or call whose result was not stored is made again.
    const again = seat.requests.length - whole.requests.length + (seat.deeds.length - whole.deeds.length) / 2;
    expect([crashAt, again <= 1]).toEqual([crashAt, true]);
  }
});

test('a cancel ends the attempt before the next reply has any effect', async () => {
  const seat = new Seat(() => (seat.stop.abort(new Error('Cancelled.')), ['write a']));
  await expect(seat.work()).rejects.toThrow('Cancelled.');
  expect(seat.deeds).toEqual([]);
});

test.each<[string, (step: number) => Reply, string, number]>([
  ['only talks', () => ({ text: 'Looks good.' }), 'stuck', 3],
  ['is cut off each time', () => ({ calls: ['write a'], cut: true }), 'stuck', 3],
  ['repeats a failing call', () => ['read a', 'write nothing'], 'stuck', 4],
  ['has its form refused', (step) => [`submit try${step}`], 'stuck', 5],
  ['repeats a failing call, but after an edit', () => ['write a', 'write nothing'], 'steps', 8],
  ['waits in vain', () => ['wait nothing'], 'steps', 8],
])('a model that %s reaches a limit', async (_, reply, limit, requests) => {
  const seat = new Seat(reply, 8);
  expect(await seat.work()).toMatchObject({ kind: 'limit', limit });
  expect(seat.requests).toHaveLength(requests);
});

describe('a request that is refused', () => {
  test.each(['outage', 'rate-limit'] as const)('as %s is left to a retry, which asks the same', async (kind) => {
    const seat = new Seat([['write a'], new GatewayError(kind, 'Later.'), ['submit work']]);
    await expect(seat.work()).rejects.toThrow('Later.');
    expect(await seat.work()).toEqual(SUBMITTED);
    expect([seat.requests[2], seat.deeds.length]).toEqual([seat.requests[1], 2]);
  });

  test.each([
    [new GatewayError('bad-key', 'A wrong key.'), { kind: 'parked', reason: 'A wrong key.' }],
    [new GatewayError('no-credit', 'No credit.'), { kind: 'parked', reason: 'No credit.' }],
    [new GatewayError('overflow', 'Too long.'), { kind: 'parked', reason: expect.stringContaining('Too long.') }],
    [new OverLimit('Too dear.', { usd: 40 }), { kind: 'limit', limit: 'money', raiseTo: { usd: 40 } }],
  ])('for good ends the turn (%#)', async (error, outcome) => {
    expect(await new Seat([error]).work()).toMatchObject(outcome);
  });
});

describe('a context', () => {
  const full = (call: string): Reply => ({ calls: [call], tokens: CONTEXT_TOKENS * 0.8 });
  const overflow = new GatewayError('overflow', 'Too long.');

  test("that is nearly full goes on from the model's summary, but not before a few steps", async () => {
    const summary = { text: 'I wrote a, b and c.', calls: ['write d'] };
    const seat = new Seat([full('write a'), full('write b'), full('write c'), summary, ['submit work']]);
    expect(await seat.work()).toEqual(SUBMITTED);
    expect(seat.requests.map((request) => wordsOf(request).includes(SUMMARY_REQUEST)).indexOf(true)).toBe(3);
    expect(seat.requests[4]).toEqual([{ role: 'user', text: 'The brief again. I wrote a, b and c.' }]);
    expect(seat.deeds).toHaveLength(6);
  });

  test('that overflows goes on from a digest, and is a limit when it overflows again at once', async () => {
    const seat = new Seat([['write a'], overflow, ['write b'], overflow]);
    expect(await seat.work()).toMatchObject({ kind: 'limit', limit: 'stuck' });
    expect(seat.requests[2]).toEqual([{ role: 'user', text: expect.stringMatching(/^The brief again.*write did a/s) }]);
  });
});
