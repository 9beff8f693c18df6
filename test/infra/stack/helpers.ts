import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import { Client } from 'pg';
import { identify, type ProcessId } from '../../../infra/stack/processes';
import { createHome, type TestHome } from '../../support/stack';

/** Makes homes that are stopped and removed after each test. */
export function homesForEachTest(): typeof createHome {
  const homes: TestHome[] = [];
  afterEach(() => Promise.all(homes.splice(0).map((home) => home.stop())));
  return (options) => {
    const home = createHome(options);
    homes.push(home);
    return home;
  };
}

export async function up(home: TestHome, env?: Record<string, string>): Promise<any> {
  const { code, stdout, stderr } = await home.septet(['up', '--json'], { env });
  if (code !== 0) throw new Error(stderr);
  return JSON.parse(stdout);
}

export async function query(url: string, sql: string): Promise<any[]> {
  const client = new Client(url);
  try {
    await client.connect();
    return (await client.query(sql)).rows;
  } finally {
    await client.end();
  }
}

export function portOf(address: string): number {
  return Number(/127\.0\.0\.1:(\d+)/.exec(address)?.[1]);
}

/** A stranger on the port, who hangs up on everybody. */
export async function occupy(port: number): Promise<Server> {
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return server;
}

export function withDescendants(pids: (number | undefined)[]): ProcessId[] {
  const table = execFileSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid='], { encoding: 'utf8' }).trim().split('\n');
  const pairs = table.map((row) => row.trim().split(/\s+/).map(Number));
  const family = new Set(pids);
  for (const member of family) for (const [pid, parent] of pairs) if (parent === member) family.add(pid);
  return [...family].map((pid) => identify(pid!));
}

/** Writes a shell script beside the home, and returns its folder. */
export function program({ home }: TestHome, name: string, script: string): string {
  const folder = dirname(home.dir);
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}
