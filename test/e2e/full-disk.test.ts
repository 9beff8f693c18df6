import { rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { useRig } from '../support/runs';
import { buildPart, handOff } from '../support/team';

const rig = useRig();

test('a gate on a full disk parks with no verdict, and the person can send its commit back to Code', async () => {
  // The worker's disk has no free block while this file exists. Real small disks are in the gate's own tests.
  const [full, preload] = ['full', 'disk.cjs'].map((name) => join(dirname(rig.now.stack.home.dir), name));
  writeFileSync(
    preload,
    `const fs = require('node:fs'), real = fs.statfsSync;
    fs.statfsSync = (dir) => ({ ...real(dir), ...(fs.existsSync(${JSON.stringify(full)}) && { bfree: 0, bavail: 0 }) });`,
  );
  const run = await rig.start({
    env: { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` },
    script: {
      code(asked) {
        if (asked.step === 0) writeFileSync(full, '');
        return [...buildPart(1), handOff(asked)];
      },
    },
  });
  const parked = { kind: 'parked', body: expect.stringMatching(/is full[^]*goes back to Code/) };
  expect(await run.question()).toMatchObject(parked);
  await run.septet.resume(run.runId);
  expect(await run.question()).toMatchObject(parked);
  expect(run.team.of('code')).toHaveLength(1);

  rmSync(full);
  await run.septet.reply(run.runId, { text: 'Your test fills the disk.' });
  await run.septet.resume(run.runId);
  const { gates } = await run.delivered();
  expect(gates.map(({ green }) => green)).toEqual([true, true]);
  expect(run.team.of('code')[1]!.news).toContain('Your test fills the disk.');
});
