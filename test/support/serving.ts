import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { serveGit } from './forges/git-server';
import { type Files, makeRepo, type TestRepo } from './repo';
import type { TestHome } from './stack';

/** Starts the built `septet serve`, and returns where it listens. Stopping the home ends it. */
export async function startServer(home: Pick<TestHome, 'spawn'>): Promise<string> {
  const child = home.spawn(['serve', '--port', '0', '--json']);
  const errors = text(child.stderr);
  for await (const line of createInterface(child.stdout)) return JSON.parse(line).listening;
  throw new Error(`septet serve printed no address: ${await errors}`);
}

export interface Hosted {
  url: string;
  /** A person's checkout, with `url` as its origin. */
  checkout: TestRepo;
  /** Runs git in the repository behind `url`. */
  git(...args: string[]): string;
  close(): void;
}

/** Serves a repository from a new folder in `dir`, over loopback HTTP. */
export async function hostRepository(dir: string, files: Files): Promise<Hosted> {
  const [root, checkout] = [join(dir, 'hosted'), makeRepo(files, join(dir, 'checkout'))];
  const bare = join(root, 'shop/cart.git');
  mkdirSync(root);
  checkout.git('clone', '--bare', '.', bare);
  const server = createServer((request, response) => void serveGit(root, request, response));
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/shop/cart.git`;
  // By its folder, since this process cannot serve git while it waits for it.
  checkout.git('remote', 'add', 'origin', bare);
  checkout.git('fetch', 'origin');
  checkout.git('remote', 'set-url', 'origin', url);
  return { url, checkout, git: (...args) => checkout.git('-C', bare, ...args), close: () => void server.close() };
}
