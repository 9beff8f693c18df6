import { spawn } from 'node:child_process';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';

/** Connects the network namespace of `pid` to the outside, but not to the host's loopback, while this process lives. */
export async function connectSlirp(program: string, pid: number): Promise<void> {
  const options = ['--configure', '--mtu=65520', '--disable-host-loopback', '--exit-fd=0', '--ready-fd=3'];
  const slirp = spawn(program, [...options, String(pid), 'tap0'], { stdio: ['pipe', 'ignore', 'pipe', 'pipe'] });
  const complaint = text(slirp.stderr!);
  await new Promise((resolve, reject) => {
    (slirp.stdio[3] as Readable).once('data', resolve);
    slirp.once('error', reject);
    slirp.once('exit', async () => reject(new Error(`slirp4netns failed: ${(await complaint).trim()}`)));
  });
}
