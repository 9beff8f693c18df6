import { showStarted } from '../../../client/cli/started';
import { busyRun, planQuestion } from '../../client/views';

jest.mock('../../../client/cli/shown');
afterEach(() => jest.restoreAllMocks());

/** The run asks a question, and ends well if it is followed past that. */
async function followed(started: object, CI: string, kind = 'parked') {
  const bug = { id: 'F1', title: 'Loses the sign', place: 'a.js:1', detail: '', severity: 'minor', status: 'reported' };
  const run = { ...busyRun(), gates: [], findings: [bug], review: { name: 'topic', authorLabs: [] } };
  const septet: any = {
    temporalUrl: async () => undefined,
    status: async () => run,
    async *watch() {
      yield { ...run, status: 'parked', question: { ...planQuestion, kind, body: 'The token may only read.' } };
      yield { ...run, status: 'reviewed' };
    },
  };
  let printed = '';
  jest.replaceProperty(process, 'env', { ...process.env, CI });
  jest.spyOn(process.stdout, 'write').mockImplementation((text) => Boolean((printed += text)));
  const code = await showStarted(septet, { runId: run.runId, ...started } as any, { options: {} } as any);
  return { code, printed };
}

test('in CI a review that is stuck exits at once, with the cause and what it has found', async () => {
  const { code, printed } = await followed({ name: 'topic' }, 'true');
  expect(code).toBe(2);
  expect(printed).toMatch(/The token may only read[^]*Loses the sign[^]*is not finished/);
});

test('a review elsewhere, a paused one and any other run are waited for', async () => {
  expect((await followed({ name: 'topic' }, 'false')).code).toBe(0);
  expect((await followed({ name: 'topic' }, 'true', 'paused')).code).toBe(0);
  expect((await followed({}, 'true')).code).toBe(0);
});
