import { z } from 'zod';
import { endingTool } from '../../../activities/seats/calls';
import { runLoop } from '../../../activities/seats/loop';
import { Transcript } from '../../../activities/seats/transcript';
import type { Entry } from '../../../domain/run/transcript';
import { specOf } from '../../../lib/tools/calls';
import type { Answer } from '../../support/providers';
import { reads, rig } from '../../lib/gateway/rig';

const TOOLS = [
  { name: 'read', description: 'Reads.', parameters: z.object({}), run: async () => ({ text: 'Content.' }) },
  endingTool({
    name: 'done',
    description: 'Ends.',
    form: z.object({}),
    conclude: async () => ({ outcome: { kind: 'submitted' } }),
  }),
];
const OPENING: Entry = { kind: 'opening', system: '', tools: TOOLS.map(specOf), text: 'Work.', place: '' };

async function work(...answers: Answer[]) {
  const { at, ask } = await rig({ model: 'mistral' });
  at.model.queue.push(...answers);
  const stored: Entry[] = [OPENING, { kind: 'turn', number: 1, heard: 0, lastStep: 9 }];
  const transcript = new Transcript(stored);
  const warnings: string[] = [];
  const { outcome } = await runLoop({
    ...{ transcript, tools: TOOLS, signal: new AbortController().signal },
    async model() {
      const reply = await ask({ system: '', messages: transcript.messages });
      warnings.push(...reply.warnings);
      return reply;
    },
    recalls: async () => [],
    save: async () => void stored.push(...transcript.takeUnsaved()),
    reopen: async () => OPENING,
    redact: (text) => text,
  });
  return { outcome, warnings, stored, transcript, sent: at.model.requests.map(({ body }) => body.messages) };
}

test('the step count ends the last result, and no result changes once it was sent', async () => {
  const { sent, stored, transcript } = await work(
    reads('', 'a', 'b'),
    reads('', 'c'),
    { text: 'Half', cutOff: true },
    { calls: [{ name: 'done' }] },
  );
  expect(sent[2].map(({ role, content }) => `${role}: ${content}`)).toEqual([
    ...['user: Work.', 'assistant: null', 'tool: Content.', 'tool: Content.\n\nStep 2 of 9.'],
    ...['assistant: null', 'tool: Content.\n\nStep 3 of 9.'],
  ]);
  expect(sent[3].slice(0, 6)).toEqual(sent[2]);
  expect(sent[3].at(-1).content).toMatch(/cut off[^]*Step 4 of 9/);
  expect(new Transcript([...stored, ...transcript.takeUnsaved()]).messages).toEqual(transcript.messages);
});

test.each([
  '<tool_call>\n{"name": "read", "arguments": {}}\n</tool_call>',
  'Looking.[TOOL_CALLS]read{"path": "a"}',
  '<function=read><parameter=path>a</parameter></function>',
  '```json\n{"name": "read", "parameters": {}}\n```',
])("a call that arrives as %j names the server's parser", async (text) => {
  const { outcome, warnings, sent } = await work({ text }, { text }, { text });
  const advice = expect.stringContaining('tool-call parser is off');
  expect([outcome, warnings[0]]).toMatchObject([{ reason: advice }, advice]);
  expect(sent[1].at(-1).content).toContain('arrived as plain text');
});
