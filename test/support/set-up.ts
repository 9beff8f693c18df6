// What holds for a whole run of Jest. Its workers, and all that they start, inherit the environment.
import { chmodSync, mkdtempSync, readFileSync, realpathSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import buildSupervisor from '../../scripts/build-supervisor';

const IN_MEMORY = '/dev/shm';
const ROOM_BYTES = 8e9;
const SYSTEM_CERTIFICATES = '/etc/ssl/certs/ca-certificates.crt';

export default function setUp(): void {
  const { env } = process;
  // It runs from dist/, also when Jest runs without a build.
  buildSupervisor();
  // One folder takes every test's files, so that none is left behind. Some tests act as another user.
  const parent = !env.TMPDIR && hasRoomInMemory() ? IN_MEMORY : tmpdir();
  env.TMPDIR = env.TEST_RUN_FOLDER = realpathSync(mkdtempSync(join(parent, 'tests-')));
  chmodSync(env.TMPDIR, 0o1777);
  // Each Go project compiles the standard library anew, and none needs it optimised, vetted or fit for a debugger.
  env.GOFLAGS ??= `-vet=off '-gcflags=all=-N -l -dwarf=false' -ldflags=-s`;
  // Node would parse the whole bundle at each of thousands of starts. Only package managers need it.
  if (env.NODE_EXTRA_CA_CERTS === SYSTEM_CERTIFICATES) {
    env.npm_config_cafile = SYSTEM_CERTIFICATES;
    delete env.NODE_EXTRA_CA_CERTS;
  }
}

/** There the servers never wait for a disk, and installs are copied and removed sooner. */
function hasRoomInMemory(): boolean {
  if (process.platform !== 'linux') return false;
  const mount = readFileSync('/proc/mounts', 'utf8')
    .split('\n')
    .findLast((line) => line.includes(` ${IN_MEMORY} `));
  if (!mount || mount.includes('noexec')) return false;
  const { bavail, bsize } = statfsSync(IN_MEMORY);
  return bavail * bsize >= ROOM_BYTES;
}
