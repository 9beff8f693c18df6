import { recall, remember } from '../../lib/gate/remembered';
import { openWorkArea } from '../../lib/workspace/work-area';
import { optionsFor, repoWith } from '../lib/workspace/fixture';

test("commands that one member approves gate nobody else's runs", async () => {
  const options = await optionsFor(repoWith({ 'a.txt': '' }).dir);
  const areaOf = (name?: string) => openWorkArea({ ...options, author: name ? { name } : undefined });
  const approved = { commands: { test: 'true' }, approvedAt: '2026-01-01' };
  await remember(await areaOf('ana'), options.commit!, approved);
  const recalled = async (name?: string) => recall(await areaOf(name), options.commit!);
  expect([await recalled('ana'), await recalled('ben'), await recalled()]).toEqual([approved, undefined, undefined]);
});
