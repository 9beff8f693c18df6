import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { backendFor } from '../../backend';
import { serveWorkspace } from '../../web/server';
import type { Invocation } from '../invocation';
import { print, printJson, progress } from '../output';
import { portOf } from '../port';

export async function run(call: Invocation): Promise<number> {
  const port = portOf(call.options.port as string | undefined);
  const backend = backendFor({ config: call.config, progress, staysDown: true });
  try {
    const { url, token, close } = await serveWorkspace(backend, { port, repo: process.cwd() });
    const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
    const attended = !call.json && process.stdin.isTTY;
    if (call.json) printJson({ url, token });
    else print([`The workspace is at ${url}`]);
    if (attended) {
      progress('Enter opens it in your browser. Ctrl-C closes it, and runs go on.');
      process.stdin.on('data', () => openBrowser(url));
    }

    await stopped;
    if (attended) process.stdin.destroy();
    await close();
    return 0;
  } finally {
    await backend.close();
  }
}

function openBrowser(url: string): void {
  // On macOS only the token guards the page, so it stays off the command line, which every user can read.
  const [opener, args, input] =
    process.platform === 'darwin' ? ['osascript', [], `open location "${url}"`] : ['xdg-open', [url], ''];
  const child = spawn(opener, args, { stdio: ['pipe', 'ignore', 'ignore'], detached: true });
  child.stdin.on('error', () => undefined).end(input);
  child.on('error', () => progress(`${opener} was not found. Paste the address into a browser.`)).unref();
}
