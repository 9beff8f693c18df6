// The internet as the install proxy meets it in tests: a made-up resolver, and every address leads to a loopback server.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect, type AddressInfo, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { issueCertificate } from '../../../lib/sandbox/network/certificate';
import { PACKAGE_HOSTS } from '../../../lib/sandbox/network/package-hosts';
import type { Network } from '../../../lib/sandbox/network/routes';

export const PUBLIC_ADDRESS = '203.0.113.7';

const opened: (Server | Socket)[] = [];
afterEach(() => opened.splice(0).forEach((each) => ('destroy' in each ? each.destroy() : each.close())));

export async function listen(server: Server): Promise<number> {
  opened.push(server.on('connection', (socket) => opened.push(socket)));
  if (!server.listening) await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** `repository` is served as every repository of every host. */
export async function startInternet(dir: string, { names = {} as Record<string, string[]>, repository = '' } = {}) {
  const [requests, lookups, dialled]: string[][] = [[], [], []];
  async function answer(asked: IncomingMessage, reply: ServerResponse): Promise<void> {
    const { method, url = '', headers } = asked;
    const input = await buffer(asked);
    requests.push(`${method} ${'encrypted' in asked.socket ? 'https' : 'http'}://${headers.host}${url}`);
    const [, service] = (repository && /git-(upload-pack|receive-pack)$/.exec(url)) || [];
    if (!service) return void reply.end(JSON.stringify({ name: 'thing', version: '1.0.0', got: input.length }));
    const first = method === 'GET';
    const { stdout } = spawnSync(
      'git',
      [service, '--stateless-rpc', ...(first ? ['--advertise-refs'] : []), repository],
      { input },
    );
    const heading = `# service=git-${service}\n`;
    reply.setHeader('content-type', `application/x-git-${service}-${first ? 'advertisement' : 'result'}`);
    if (first) reply.write(`${(heading.length + 4).toString(16).padStart(4, '0')}${heading}0000`);
    reply.end(stdout);
  }
  const { authority, certificate: cert, key } = issueCertificate([...PACKAGE_HOSTS, 'cdn.test', 'own.test']);
  const authorityFile = join(dir, 'authority.pem');
  writeFileSync(authorityFile, authority);
  const [plain, secure] = [await listen(createServer(answer)), await listen(createTlsServer({ key, cert }, answer))];
  const network: Network = {
    async resolve(host) {
      lookups.push(host);
      if (names[host]?.length === 0) throw new Error(`ENOTFOUND ${host}`);
      return names[host] ?? [PUBLIC_ADDRESS];
    },
    connect(address, port) {
      dialled.push(`${address}:${port}`);
      return connect(port === 443 ? secure : plain, '127.0.0.1');
    },
  };
  return { network, requests, lookups, dialled, authority, authorityFile };
}
