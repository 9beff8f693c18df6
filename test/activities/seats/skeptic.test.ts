import { returnedFindings } from '../../../activities/run/fixed-findings';
import { skeptic } from '../../../activities/seats/duties/skeptic';
import { dutyContext } from '../../../activities/seats/duty-context';
import { recordOf } from '../../../domain/run/record';
import { repoWith, areaOf } from '../../lib/workspace/fixture';

test('a fixed finding that is back yields to a mended command, and to no word of the Skeptic', async () => {
  const repo = repoWith({ 'guard.txt': 'open' });
  const broken = repo.git('rev-parse', 'HEAD');
  repo.commit({ 'guard.txt': null, 'moved.txt': 'shut' });
  const area = await areaOf(repo.dir);
  const commit = area.base;
  const reproduction = { command: 'grep -q shut guard.txt', exitCode: 1, output: '' };
  const events: any[] = [
    { type: 'broke', fixed: [], findings: [{ id: 'F1', severity: 'critical', commit: broken, reproduction }] },
    { type: 'ruled', rulings: [{ id: 'F1', confirmed: true, reason: 'Seen.' }] },
    { type: 'handed-off', commit: 'fix', answers: [{ id: 'F1', answer: 'Done.' }] },
    { type: 'broke', fixed: ['F1'], findings: [] },
  ];
  const store = { transcripts: { nextEpoch: async () => 1 } };
  const attempt = (): any => ({
    area,
    store,
    record: recordOf(events),
    assignment: { id: 's', commit },
  });
  const returned = await returnedFindings(attempt(), commit);
  events.push({ type: 'gated', gate: { commit, green: true }, excused: {}, returned });

  const rule = async (verdict: object) => {
    const [submit] = skeptic(
      dutyContext({ ...attempt(), run: {}, config: {} }, attempt().assignment, { epoch: () => 1 } as any) as any,
    ).tools(undefined as any);
    const { ending } = await submit!.run({ verdicts: [{ id: 'F1', reason: 'So.', ...verdict }] }, { id: 'c' } as any);
    return recordOf([...events, ...ending!.events!]).findings.find('F1');
  };
  await expect(rule({ verdict: 'refuted' })).rejects.toThrow('its command fails again');
  await expect(rule({ verdict: 'confirmed', severity: 'minor' })).rejects.toThrow('its command fails again');
  await expect(rule({ verdict: 'refuted', command: 'false' })).rejects.toThrow('fails on this commit');
  await expect(rule({ verdict: 'refuted', command: 'true' })).rejects.toThrow('passes on both');
  expect(await rule({ verdict: 'confirmed' })).toMatchObject({ status: 'confirmed' });
  expect(await rule({ verdict: 'refuted', severity: 'minor', command: 'grep -q shut *.txt' })).toMatchObject({
    status: 'fixed',
    severity: 'critical',
    reproduction: { command: 'grep -q shut *.txt', exitCode: 1 },
  });
});
