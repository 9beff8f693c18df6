import { mkdirSync, readFileSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Home } from '../../../infra/home';
import { prove } from '../../../lib/sandbox/confinement/proof';
import { seatbelt } from '../../../lib/sandbox/confinement/seatbelt';
import { planLaunch } from '../../../lib/sandbox/launch';
import { needs, which } from '../../support/needs';
import { writeFiles } from '../../support/repo';
import { Sandboxes } from '../../support/sandbox';

// Jest's process.env is a copy, which the real homedir does not read.
jest.mock('node:os', () => ({ ...jest.requireActual('node:os'), homedir: () => process.env.HOME }));

const sandboxes = new Sandboxes();
const realEnv = { ...process.env };
afterEach(async () => {
  process.env = { ...realEnv };
  await sandboxes.clear();
});

/** A machine with these shell scripts and bash, as a process that has not looked at it yet finds it. */
async function machineWith(scripts: Record<string, string>) {
  const [bin, home] = [sandboxes.folder(), sandboxes.folder()];
  symlinkSync(which('bash')!, join(bin, 'bash'));
  const programs = Object.entries(scripts).map(([name, text]) => [
    name,
    `#!${bin}/bash\nPATH='${realEnv.PATH}'\n${text}`,
  ]);
  writeFiles(bin, Object.fromEntries(programs));
  writeFiles(home, { notes: 'private' });
  Object.assign(process.env, { PATH: bin, HOME: home });
  jest.resetModules();
  return { bin, home, ...(await import('../../../lib/sandbox/sandbox')) };
}

(process.platform === 'linux' ? describe : describe.skip)('on Linux', () => {
  test('without bubblewrap, only a caller with leave runs commands', async () => {
    const { isConfined, withoutLeave } = await machineWith({});
    expect([await isConfined('auto'), await isConfined(withoutLeave('off'))]).toEqual([false, false]);
    await expect(isConfined(withoutLeave('auto'))).rejects.toMatchObject({
      name: 'UsageError',
      message: expect.stringMatching(/apt install bubblewrap[^]*sandbox\.mode to off/),
    });
  });

  test("Ubuntu's refusal is answered with its cure", async () => {
    const { isConfined } = await machineWith({
      bwrap: 'echo "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted" >&2; exit 1',
    });
    await expect(isConfined('required')).rejects.toThrow(
      /RTM_NEWADDR[^]*\nsudo apparmor_parser -r bwrap-userns-restrict\n/,
    );
  });

  test.each([
    ['exit 0', 'it ran no command'],
    [
      'while [[ $# -gt 0 && $1 != */bash ]]; do shift; done; exec "$@"',
      'wrote outside its workspace, read your files, connected',
    ],
  ])('a bubblewrap that does `%s` counts as none', async (bwrap, fault) => {
    await expect((await machineWith({ bwrap })).isConfined('required')).rejects.toThrow(fault);
  });
});

needs('bwrap').describe('with a bubblewrap that works', () => {
  const real = which('bwrap');

  test.each([
    ["connected to the host's loopback", '--unshare-net) args+=(--unshare-ipc) ;;'],
    ['read your files', '--chdir) args+=(--ro-bind "$home/notes" "$home/notes" --chdir) ;;'],
  ])('one that differs only in that a command %s counts as none', async (fault, change) => {
    const bwrap = `home=$(<"\${0%/*}/home"); for arg; do case $arg in ${change} *) args+=("$arg") ;; esac; done`;
    const { isConfined, bin, home } = await machineWith({ bwrap: `${bwrap}\nexec ${real} "\${args[@]}"` });
    writeFiles(bin, { home });
    await expect(isConfined('required')).rejects.toThrow(`(a command in it ${fault})`);
  });

  test('a machine that lacks it gets it from conda-forge, and needs no other program for an install', async () => {
    const micromamba = `[[ "$*" = *"-c conda-forge bubblewrap" ]] && mkdir -p "$5/bin" && ln -s ${real} "$5/bin/bwrap"`;
    const { isConfined, openSandbox } = await machineWith({ micromamba, mkfifo: 'exec mkfifo "$@"' });
    expect(await isConfined('auto')).toBe(false);
    expect(await isConfined('required', { home: new Home(sandboxes.folder()) })).toBe(true);
    const sandbox = await openSandbox(sandboxes.spec({ mode: 'required', network: 'setup' }));
    const { exitCode } = await sandbox.run({ command: ': </dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}', timeoutMs: 60_000 });
    await sandbox.close();
    expect(exitCode).toBe(0);
  });
});

describe('Seatbelt, as far as it can be tried without macOS', () => {
  async function standIn() {
    const { bin, home } = await machineWith({
      'sandbox-exec': 'shift 2; exec "$@"',
      netstat: 'echo "tcp4  0  0  127.0.0.1.7233  *.*  LISTEN"; echo "tcp46  0  0  *.4873  *.*  LISTEN"',
    });
    return { home, backend: seatbelt({ program: join(bin, 'sandbox-exec'), netstat: join(bin, 'netstat') }) };
  }

  test('counts as none where it does not confine', async () => {
    expect(await prove((await standIn()).backend)).toContain('wrote outside its workspace, read your files, connected');
  });

  test('gets a profile that opens the workspace and the toolchains, and closes the ports in use', async () => {
    const { home, backend } = await standIn();
    writeFiles(home, { '.npmrc': 'registry=http://localhost:4873/\n_authToken=made-up-key\n', '.nvm/node': '' });
    const dir = join(home, 'a "b" \\');
    const spec = sandboxes.spec({ dir, network: 'setup' });
    for (const folder of [join(dir, '.git'), spec.stateDir]) mkdirSync(folder, { recursive: true });
    const { confinement, env } = await planLaunch(spec, backend);
    try {
      const quoted = `${home}/a \\"b\\" \\\\`;
      const inOrder = [
        '(deny default)',
        `(deny file-read* file-write* (subpath "${home}"))`,
        `(allow file-read* (subpath "${home}/.nvm"))`,
        `(allow file-read* file-write* (subpath "${quoted}"))`,
        `(deny file-write* (subpath "${quoted}/.git"))`,
        `(deny file-write-unlink (literal "${quoted}"))`,
        '(allow network-outbound (remote ip "localhost:*"))',
        '(deny network-outbound (remote ip "localhost:7233"))',
      ];
      const rules = confinement!.args[1]!.split('\n');
      expect(rules.filter((rule) => inOrder.includes(rule))).toEqual(inOrder);
      expect(rules.join()).not.toMatch(/4873|remote ip "\*/);
      expect(readFileSync(join(env.HOME!, '.npmrc'), 'utf8').trim()).toBe('registry=http://localhost:4873/');
      expect(readlinkSync(join(env.HOME!, '.nvm'))).toBe(join(home, '.nvm'));
    } finally {
      rmSync(confinement!.privateFolder!, { recursive: true });
    }
  });
});
