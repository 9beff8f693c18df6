import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Septet } from '../../client';
import { tagsIn } from '../../domain/models/images';
import { png } from '../support/images';
import { imagesSent } from '../support/providers/image-rules';
import { useRig } from '../support/runs';
import { type Asked, buildPart, call, handOff, type Team } from '../support/team';

const rig = useRig();
const [BUG, SKETCH, SHOT, LOGO] = [png(301, 20), png(302, 20), png(303, 20), png(304, 20)];
const seenBy = ({ body }: Asked): Buffer[] => imagesSent(body).map(({ data }) => Buffer.from(data, 'base64'));

function fileWith(name: string, bytes: Buffer | string): string {
  const file = join(dirname(rig.now.stack.home.dir), name);
  writeFileSync(file, bytes);
  return file;
}

test("images of a task, a reply and a seat's own reach the models, and never Temporal", async () => {
  const save = (bytes: Buffer, path: string): string => `echo ${bytes.toString('base64')} | base64 -d > ${path}`;
  const run = await rig.start({
    approvePlan: false,
    dialect: 'anthropic',
    attach: [{ name: 'the bug.png', data: BUG }],
    config: ({ config: { models } }: Team) => ({
      models: { ...models, validator: { ...models.validator, vision: false } },
    }),
    script: {
      code: (asked) =>
        [
          call('shell', { cmd: `${save(SHOT, '/tmp/shot.png')}; ${save(LOGO, 'logo')}` }),
          ['/tmp/shot.png', 'logo', '/tmp/none.png'].map((path) => call('read_file', { path })),
          [...buildPart(1), handOff(asked)],
        ][asked.step],
    },
  });
  const { id } = await run.question();
  const reply = ['reply', run.runId, 'Like this.', '--question', id, '--attach', fileWith('밑그림.png', SKETCH)];
  expect(await rig.now.stack.septet(reply, { env: run.env })).toMatchObject({ code: 0 });
  await run.septet.approve(run.runId, { question: (await run.question()).id });
  const view = await run.delivered();

  expect(run.team.of('plan').map(seenBy)).toEqual([[BUG], [BUG, SKETCH]]);
  expect(seenBy(run.team.of('code').at(-1)!)).toEqual([BUG, SKETCH, SHOT, LOGO]);
  expect(run.team.of('code').at(-1)!.news).toContain('/tmp/none.png cannot be read');
  expect(seenBy(run.team.of('break')[0]!)).toEqual([BUG, SKETCH]);
  expect(run.team.of('validate')[0]!.brief).toContain('the bug.png is not here: you cannot be shown images');
  expect(view.warnings).toContainEqual(expect.stringMatching(/^validator .*cannot see images/));
  expect(await run.septet.image(run.runId, tagsIn(view.task)[0]!.id)).toEqual(BUG);

  const payloads = (value: any): string[] =>
    ArrayBuffer.isView(value)
      ? [Buffer.from(value as Uint8Array).toString()]
      : Object.values(typeof value === 'object' ? (value ?? {}) : {}).flatMap(payloads);
  const history = payloads(await run.handle.fetchHistory()).join();
  expect(history).toContain('밑그림.png');
  expect(history).not.toMatch(/iVBOR|IHDR/);
});

test('what cannot be attached is refused before anything starts', async () => {
  const septet = new Septet({ home: rig.now.stack.home.dir, env: {} });
  const refusal = (...attach: any[]) => expect(septet.start({ task: 'Mend it.', attach })).rejects;
  const large = { name: 'large.png', data: Buffer.concat([BUG, Buffer.alloc(3.7e6)]) };
  await refusal('/dev/zero').toThrow('not a PNG');
  await refusal('no-such.png').toThrow('no-such.png does not exist');
  await refusal(large, large, large).toThrow('10 MiB together');
  await refusal(...Array(9).fill(large)).toThrow('at most 8');
  await refusal({ name: 'a.png', data: 'iVBOR' }).toThrow('{ name, data }');
  const { code, stderr } = await rig.now.stack.septet(['run', 'Mend it.', '--attach', fileWith('notes.png', 'Text.')]);
  expect([code, stderr]).toEqual([2, expect.stringContaining('notes.png is not a PNG')]);
});
