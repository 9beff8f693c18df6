import type { SandboxSpec } from '../../../lib/sandbox/types';
import { needs } from '../../support/needs';
import { Sandboxes, sleeper } from '../../support/sandbox';

const MB = 2 ** 20;
const sandboxes = new Sandboxes();
afterEach(() => sandboxes.clear());

/** Each stays within a few times its cap, and ends by itself if nothing ends it. */
const node = (script: string) => `'${process.execPath}' -e '${script}'`;
const HOG = node('globalThis.kept = Buffer.alloc(200e6, 1); setTimeout(() => {}, 60e3)');

async function open(overrides: Partial<SandboxSpec>) {
  const sandbox = await sandboxes.open(sandboxes.spec(overrides));
  await sandbox.start({ id: 'bystander', command: 'sleep 120' });
  return {
    run: (command: string) => sandbox.run({ command, timeoutMs: 120_000 }),
    bystander: async () => (await sandbox.view('bystander')).status,
  };
}

test.each(['auto', 'off'] as const)(
  'with mode %s, the command that takes the memory is ended, and told',
  async (mode) => {
    const { run, bystander } = await open({ mode, memory: 100 * MB });
    expect(await run(`${HOG}; true`)).toMatchObject({
      ending: 'exited',
      exitCode: 137,
      cap: 'memory',
      output: expect.stringMatching(/cap of 100 MB of memory.*sandbox\.memory\.\]$/),
    });
    expect(await bystander()).toBe('running');
  },
);

needs('bwrap').describe('in a sandbox', () => {
  needs('python3').test('neither reserved address space nor memory that processes share counts', async () => {
    const { run } = await open({ memory: 100 * MB });
    const script = `import mmap, os, time
reserved = mmap.mmap(-1, 64 << 30, flags=mmap.MAP_PRIVATE, prot=0)
shared = b"x" * (40 << 20)
os.fork(); os.fork(); time.sleep(0.7)`;
    expect(await run(`python3 -c '${script}'`)).toMatchObject({ exitCode: 0, output: '' });
  });

  test.each([
    ['in one group', ''],
    ['in sessions of their own', 'setsid'],
  ])('too many processes %s are all ended', async (_, prefix) => {
    const { run, bystander } = await open({ processes: 30 });
    const { command, count } = sleeper();
    const result = await run(`for n in {1..45}; do ${prefix} ${command} & done; sleep 60`);
    expect(result).toMatchObject({ cap: 'processes', output: expect.stringContaining('cap of 30 processes') });
    expect([count(), await bystander(), (await run('echo on')).output]).toEqual([0, 'running', 'on\n']);
  });

  test('processes that hide their origin are ended too', async () => {
    const { run } = await open({ processes: 30 });
    const { command, count } = sleeper();
    expect((await run(`for n in {1..45}; do env -i setsid -f ${command}; done; sleep 60`)).cap).toBe('processes');
    await run('true');
    expect(count()).toBeLessThan(30);
  });

  test('temporary space is capped over all its folders, and can be freed again', async () => {
    const { run } = await open({ tmp: 8 * MB });
    const fill = (path: string, megabytes: number) => `head -c ${megabytes}M /dev/zero >${path}`;
    for (const path of ['/tmp/a', '/var/tmp/a', '/dev/shm/a', '~/a']) {
      expect(await run(fill(path, 30))).toMatchObject({
        cap: 'tmp',
        output: expect.stringContaining('cap of 8 MB in /tmp'),
      });
      expect(await run(`du -m ${path} | cut -f1; rm ${path}`)).toMatchObject({ exitCode: 0, output: '10\n' });
    }
    expect((await run(`${fill('/tmp/a', 5)} && ${fill('in-the-workspace', 30)}`)).exitCode).toBe(0);
    expect(await run(fill('~/a', 5))).toMatchObject({ exitCode: 137, cap: 'tmp' });
    expect((await run('echo >/dev/a')).output).toContain('Read-only');
  });
});
