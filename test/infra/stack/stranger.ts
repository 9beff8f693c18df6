// Another Unix user, and the ports at which a stack's own processes listen.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { text } from 'node:stream/consumers';

/** No account needs to exist for root to take an id. */
export const STRANGER = 54_321;

/** Only root can become somebody else. */
export const hasStranger = process.getuid?.() === 0;

/** The program is passed as an open file, since the stranger may not enter the folder that holds it. */
export async function asStranger(program: string, ...args: string[]): Promise<{ code: number; output: string }> {
  const script = `exec 3<"$0" 2>&1; exec setpriv --reuid ${STRANGER} --regid ${STRANGER} --clear-groups /proc/self/fd/3 "$@"`;
  const child = spawn('sh', ['-c', script, program, ...args], {
    cwd: '/',
    env: { PATH: process.env.PATH, HOME: '/nonexistent' },
  });
  const [output, [code]] = await Promise.all([text(child.stdout), once(child, 'close')]);
  return { code, output };
}

/** As `host:port`. Only those that the machine's other programs can connect to, so none of another network. */
export function addressesOf(pids: number[]): string[] {
  const held = new Set(pids.flatMap(filesOf));
  const rows = ['tcp', 'tcp6'].flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').trim().split('\n'));
  return rows.flatMap((row) => {
    const [, local = '', , state, , , , , , inode] = row.trim().split(/\s+/);
    if (state !== '0A' || !held.has(`socket:[${inode}]`)) return [];
    const [host = '', port = ''] = local.split(':');
    return `${Buffer.from(host, 'hex').reverse().join('.')}:${parseInt(port, 16)}`;
  });
}

function filesOf(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/fd`).flatMap((descriptor) => {
      try {
        return readlinkSync(`/proc/${pid}/fd/${descriptor}`);
      } catch {
        return [];
      }
    });
  } catch {
    return [];
  }
}
