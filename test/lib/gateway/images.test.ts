import type { Message } from '../../../domain/models/conversation';
import type { Image } from '../../../domain/models/images';
import { png } from '../../support/images';
import { withoutCacheMarks } from '../../support/providers';
import { imagesSent } from '../../support/providers/image-rules';
import { DIALECTS, reads, rig, type Setup } from './rig';

const image = (id: number, fields: Partial<Image> = {}): Image => ({
  ...{ id: `${id}`, name: `${id}.png`, mediaType: 'image/png', width: 1500, height: 1000, bytes: 1000 },
  ...fields,
});
const readImage = async (id: string): Promise<Buffer> => png(Number(id), 1);
const idsSent = (body: object): number[] =>
  imagesSent(body).map(({ data }) => Buffer.from(data, 'base64').readUInt32BE(16));

/** The person attaches image 1. At each step the model reads two files, of which the first is the next image. */
async function look(model: Setup, fields?: Partial<Image>) {
  const parts = await rig({ model });
  const messages: Message[] = [{ role: 'user', text: 'Mend this.', images: [image(1)] }];
  parts.at.model.respond = () => reads('Hm.', 'shot.png', 'notes');
  async function step() {
    const reply = await parts.ask({ messages, readImage });
    const id = messages.filter(({ role }) => role !== 'tool').length + 1;
    const results = reply.message.calls.map(({ id: callId }, n): Message => ({
      ...{ role: 'tool', callId, text: 'Read.', failed: false },
      images: n === 0 ? [image(id, fields)] : undefined,
    }));
    messages.push(reply.message, ...results);
    return reply;
  }
  return { ...parts, step, bodies: () => parts.at.model.requests.map(({ body }) => body) };
}

test.each(DIALECTS.filter((name) => name !== 'deepseek'))(
  "%s sees the person's and the tools' images",
  async (dialect) => {
    const { at, step, bodies } = await look(dialect);
    for (let n = 0; n < 3; n++) expect((await step()).warnings).toEqual([]);
    expect([bodies().map(idsSent), at.model.refusals]).toEqual([[[1], [1, 2], [1, 2, 3]], []]);
    const [, two, three] = bodies().map((body) => (body.messages ?? body.input).map(withoutCacheMarks));
    expect(three.slice(0, two.length)).toEqual(two);
  },
);

test('a model that cannot see is told so, as is the person, and no room is reserved for the image', async () => {
  const [blind, seeing] = [await look('deepseek'), await look({ dialect: 'deepseek', model: 'deepseek-flash' })];
  expect((await blind.step()).warnings).toEqual([expect.stringContaining('cannot see images')]);
  await seeing.step();
  expect(blind.bodies()[0].messages[1].content).toMatch(/1\.png is not here: you cannot be shown images[^]*Mend this/);
  expect(seeing.charges[0]!.tokens - blind.charges[0]!.tokens).toBeGreaterThan(1900);
});

test.each([
  [400, 'this model does not support image input'],
  [404, 'No endpoints found that support image input'],
  [400, 'unknown variant `image_url`, expected `text`'],
  [500, 'image input is not supported - hint: if this is unexpected, you may need to provide the mmproj'],
])('after %d "%s" the conversation goes on without images', async (status, message) => {
  const { at, step, bodies } = await look('vllm');
  at.model.queue.push({ error: { status, body: { error: { message } } } });
  expect((await step()).warnings).toEqual([expect.stringContaining('refused an image')]);
  await step();
  expect(bodies().map(idsSent)).toEqual([[1], [], []]);
});

test.each<[Setup, Partial<Image>, number, number[]]>([
  ['mistral', {}, 10, [1, 7, 8, 9, 10]],
  ['anthropic', { bytes: 3.5 * 2 ** 20 }, 6, [1, 5, 6]],
])("%s gets no more images than it takes, and keeps the person's", async (model, fields, steps, last) => {
  const { step, bodies } = await look(model, fields);
  for (let n = 0; n < steps; n++) await step();
  expect(idsSent(bodies().at(-1))).toEqual(last);
  expect(JSON.stringify(bodies().at(-1))).toContain('2.png is not here');
});
