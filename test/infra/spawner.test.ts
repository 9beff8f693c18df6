import type * as Spawner from '../../infra/spawner';
import { builtFile } from '../../infra/stack/build';

// The built file, since it forks itself.
const { delegatePrograms, runProgram } = jest.requireActual<typeof Spawner>(builtFile('infra/spawner.js'));
const shell = (script: string, input?: Buffer) =>
  runProgram({ command: ['sh', '-c', script], env: { PATH: process.env.PATH, WORD: '계획' }, cwd: '/', input });
const parent = async (): Promise<number> => Number((await shell('echo $PPID')).stdout);

describe.each(['here', 'by the spawner'])('a program that is started %s', (how) => {
  beforeAll(() => (how === 'here' ? undefined : delegatePrograms()));

  test('gets its folder, variables and bytes, and gives back all that it prints', async () => {
    const bytes = Buffer.alloc(5_000_000, Buffer.from([0, 255, 10]));
    const { exitCode, stdout, stderr } = await shell('cat; echo "$WORD $PWD" >&2; exit 3', bytes);
    expect([exitCode, stdout.equals(bytes), stderr.toString()]).toEqual([3, true, '계획 /\n']);
    expect((await parent()) === process.pid).toBe(how === 'here');
  });

  test('says so when it is missing', async () => {
    await expect(runProgram({ command: ['no-such-program'], env: {} })).rejects.toMatchObject({ code: 'ENOENT' });
  });
});

test('a spawner that is killed fails the programs that it was running, and is replaced', async () => {
  const first = await parent();
  const cutOff = shell('sleep 2');
  process.kill(first, 'SIGKILL');
  await expect(cutOff).rejects.toThrow('has ended');
  expect([first, process.pid]).not.toContain(await parent());
});
