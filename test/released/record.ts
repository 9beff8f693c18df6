// `npm run record` adds what this version stores to fixtures/, for every later version to be tested against.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { Database } from '../../infra/store/database';
import { MIGRATIONS } from '../../infra/store/migrations';
import { useRig } from '../support/runs';
import { buildPart, call, handOff, planOf, testFile, write } from '../support/team';

const rig = useRig();
const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
const folder = join(__dirname, 'fixtures', version);
const TABLES = ['runs', 'events', 'assignments', 'entries', 'charges', 'spans'];

function save(name: string, value: unknown): void {
  const text = JSON.stringify(value);
  const neutral = text.replaceAll(dirname(rig.now.stack.home.dir), '/example').replaceAll(`@${hostname()}`, '@host');
  writeFileSync(join(folder, name), `${neutral}\n`);
}

test('records a run that takes every turn of the workflow', async () => {
  if (existsSync(folder)) throw new Error(`Version ${version} has its recordings, and they must not change.`);
  mkdirSync(folder, { recursive: true });
  const once = (reply) => () => [reply, (reply = undefined)][0];
  const finding = { title: 'It leaks', severity: 'major', file: 'part1.js', detail: 'See.', command: 'false' };
  const firstRound = [
    call('ask', { question: 'Go on?' }),
    call('delegate', { agents: [{ name: 'reader', access: 'read', task: 'Look.' }] }),
    call('hand_off', { message: 'Red' }),
  ];
  let changes = 0;
  const whole = await rig.start({
    approvePlan: false,
    config: { limits: { reviewRounds: 1 } },
    script: {
      plan: ({ step }) =>
        step > 0 ? planOf(2) : call('call_meeting', { decisions: [{ question: 'Which?', options: ['This', 'That'] }] }),
      'plan-check': once(call('submit_concerns', { concerns: ['It is vague.'] })),
      code(asked) {
        const next = firstRound.shift();
        if (next) return [write('part1.test.js', testFile('part 1', '1, 2')), next];
        const removal = call('shell', { cmd: 'rm -f sum.test.js' });
        return [...buildPart(asked.stage), removal, write('changes.txt', `${++changes}`), handOff(asked)];
      },
      break: once(call('submit_findings', { findings: [finding] })),
      curate: once(call('submit_notes', { notes: [{ title: 'The README is stale', detail: 'See.' }] })),
    },
  });
  const { runId, septet } = whole;
  const first = await whole.question();
  await septet.reply(runId, { question: first.id, text: 'Keep it small.' });
  for (const text of ['I approve the plan', 'Yes.', 'I approve the plan', 'Try again.']) {
    await septet.reply(runId, { question: (await whole.question()).id, text });
  }
  const view = await whole.delivered();
  await whole.handle.result();

  const database = new Database(rig.now.stack.servers.databaseUrl);
  const rowsOf = async (table: string) => {
    // One transcript shows the format; all of them would fill the repository with prompts.
    const only = table === 'entries' ? `where assignment = 's1.r1.code'` : '';
    return (await database.query(`select to_json(t) as row from septet.${table} t ${only}`)).map(({ row }) => row);
  };
  const tables = Object.fromEntries(await Promise.all(TABLES.map(async (table) => [table, await rowsOf(table)])));
  await database.close();
  const { host, ...lasting } = view;
  save('database.json', { schema: MIGRATIONS.length, tables, view: lasting });
});
