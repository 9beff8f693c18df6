import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { messageOf, unlessFails } from '../../../domain/errors';
import { planLaunch } from '../launch';
import { publicSettings } from '../settings';
import type { SandboxSpec } from '../types';
import type { Backend } from './backend';

const TIMEOUT_MS = 60_000;

/** Takes the workspace, a file to write outside it, a port, and files to read. */
const TRIES = `
: >"$1/inside" || exit
exec 2>/dev/null
(: >"$2")
(: <"/dev/tcp/127.0.0.1/$3") && echo connected
for file in "\${@:4}"; do (: <"$file") && echo read; done
echo tried`;

/** Tries in a sandbox, made as every other is, what no command may do. Returns what is wrong, if anything is. */
export async function prove(backend: Backend): Promise<string | undefined> {
  const root = mkdtempSync(join(tmpdir(), 'septet-proof-'));
  const [dir, stateDir] = [join(root, 'work'), join(root, 'state')];
  const [written, secret] = [join(root, 'written'), join(root, 'secret')];
  // It stands for Temporal, and is there before the sandbox as Temporal is.
  const listener = createServer((socket) => socket.destroy());
  const folders = [root];
  try {
    for (const folder of [dir, join(stateDir, 'pipes')]) mkdirSync(folder, { recursive: true });
    writeFileSync(secret, '');
    await once(listener.listen(0, '127.0.0.1'), 'listening');
    const nothingMore = { env: {}, readable: [], writable: [], hidden: [], secrets: [], epoch: 0 };
    const spec: SandboxSpec = { dir, stateDir, mode: 'required', network: 'none', ...nothingMore };
    const { confinement, shell } = await planLaunch(spec, backend);
    const { program, args, privateFolder } = confinement!;
    if (privateFolder) folders.push(privateFolder);

    const targets = [dir, written, String((listener.address() as AddressInfo).port), secret, ...fileOfTheHome()];
    const command = [...args, shell, '--noprofile', '--norc', '-c', TRIES, 'bash', ...targets];
    const { stdout, stderr } = await promisify(execFile)(program, command, {
      cwd: '/',
      env: {},
      timeout: TIMEOUT_MS,
    }).catch((error: { stderr?: string; code?: string | number }) => ({
      stdout: '',
      stderr: error.stderr?.trim() || (typeof error.code === 'string' ? messageOf(error) : ''),
    }));
    if (!stdout.includes('tried') || !existsSync(join(dir, 'inside'))) return stderr || 'it ran no command';
    const leaks = [
      existsSync(written) && 'wrote outside its workspace',
      stdout.includes('read') && 'read your files',
      stdout.includes('connected') && "connected to the host's loopback",
    ].filter(Boolean);
    return leaks.length > 0 ? `a command in it ${leaks.join(', ')}` : undefined;
  } finally {
    listener.close();
    for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  }
}

/** One that is there already, so that the proof leaves no trace in the home. Settings and certificates are shown on purpose. */
function fileOfTheHome(): string[] {
  const [home, settings] = [homedir(), publicSettings()];
  const named = [...settings.values(), ...Object.values(process.env)].join('\n');
  return (unlessFails(() => readdirSync(home, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isFile())
    .map(({ name }) => join(home, name))
    .filter((path) => !settings.has(path) && !named.includes(path))
    .slice(0, 1);
}
