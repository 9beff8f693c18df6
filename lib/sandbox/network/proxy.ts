// An install's only way out. It runs in the supervisor, outside the sandbox, and so outlives a worker as the install does.
import { once } from 'node:events';
import {
  Agent,
  createServer,
  request,
  type ClientRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import { request as requestOverTls } from 'node:https';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import * as tls from 'node:tls';
import { messageOf } from '../../../domain/errors';
import { loginAt } from '../../../infra/proxy';
import { addressIn, Guard, Refusal, targetOf, type Target } from './guard';
import { isDownload, isStrangersBucket } from './package-hosts';
import { hostNetwork, Routes, type Network } from './routes';
import { trustedCertificates } from './trust';
import type { ProxyNews, ProxyPlan } from './types';

const MAX_TOLD = 10;
/** These concern one connection. The overrides would make a request another than the one that was judged. */
const NOT_PASSED = /^(connection|keep-alive|upgrade|te|expect|proxy-.*|x-(http-)?method(-override)?)$/;
const UNTRUSTED = /CERT|SELF_SIGNED|VERIFY/;

export class InstallProxy {
  private readonly guard: Guard;
  private readonly routes: Routes;
  private readonly http = createServer({ keepAliveTimeout: 0 });
  private readonly tls: tls.Server;
  private readonly pool = this.secureAgent({ keepAlive: true });
  private readonly refusals = new Map<string, string | undefined>();
  private readonly troubles = new Map<string, string>();
  private context?: tls.SecureContext;

  constructor(
    private readonly plan: ProxyPlan,
    network: Network = hostNetwork,
  ) {
    this.guard = new Guard(plan.allowed);
    this.routes = new Routes(this.guard, plan.upstream, network, () => trustedCertificates(plan.trustFiles));
    this.http.on(
      'connect',
      (asked: IncomingMessage, client: Socket, head: Buffer) => void this.tunnel(asked, client, head),
    );
    this.http.on('request', (asked: IncomingMessage, answer: ServerResponse) => void this.relay(asked, answer));
    this.tls = tls.createServer({
      key: plan.key,
      cert: plan.certificate,
      ALPNProtocols: ['http/1.1'],
      SNICallback: (name, done) => done(this.refusalOfName(name)),
    });
    this.tls.on('secureConnection', (client) => this.http.emit('connection', client));
    this.tls.on('tlsClientError', (error, client) => this.noteDistrust(error, client));
  }

  /** Takes a connection that a command made to one of the plan's ports. */
  accept(client: Socket, port: number): void {
    client.setNoDelay().on('error', () => client.destroy());
    if (port === this.plan.port) this.http.emit('connection', client);
    else if (port === this.plan.directPort) this.tls.emit('connection', client);
    else void this.joinLoopback(client, port);
  }

  /** What has happened since it was last asked. */
  news(): ProxyNews {
    const refused = [...new Set(this.refusals.values())].filter((entry) => entry !== undefined);
    const news = { refused, refusals: [...this.refusals.keys()], troubles: [...this.troubles.values()] };
    this.refusals.clear();
    this.troubles.clear();
    return news;
  }

  /** To a host that the operator allowed, bytes pass unread. For a package host, this answers, and judges each request. */
  private async tunnel(asked: IncomingMessage, client: Socket, head: Buffer): Promise<void> {
    let target: Target | undefined;
    try {
      target = targetOf(urlOf(`http://${asked.url}`));
      const route = await this.routes.find(target);
      const server = this.guard.access(target) === 'anything' ? await this.routes.open(route) : undefined;
      client.write('HTTP/1.1 200 Connection established\r\n\r\n');
      if (head.length > 0) client.unshift(head);
      if (server) join(client, server);
      else if (!client.destroyed) (target.port === 443 ? this.tls : this.http).emit('connection', client);
    } catch (error) {
      const { status, text } = this.note(error, target);
      client
        .resume()
        .end(
          `HTTP/1.1 ${status} Not through Septet\r\nconnection: close\r\ncontent-length: ${Buffer.byteLength(text)}\r\n\r\n${text}`,
        );
    }
  }

  private async relay(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    let target: Target | undefined;
    try {
      const url = urlOf(asked.url!.startsWith('/') ? `https://${asked.headers.host}${asked.url}` : asked.url!);
      target = targetOf(url);
      const hasBody = 'transfer-encoding' in asked.headers || Number(asked.headers['content-length']) > 0;
      if (this.guard.access(target) === 'downloads') {
        checkDownload(asked, { ...target, url, hasBody });
        // Only its certificate shows that an address is the package host's.
        Object.assign(url, { protocol: 'https:', port: '' });
      }
      const reply = await this.ask({ asked, url, hasBody }, answer);
      const { 'transfer-encoding': _framing, ...headers } = passed(reply.headers);
      await pipeline(reply, answer.writeHead(reply.statusCode!, headers));
    } catch (error) {
      if (answer.headersSent || answer.destroyed) return void answer.destroy();
      const { status, text } = this.note(error, target);
      // What is left of an upload is read and dropped, so that the client gets to read why.
      asked.resume();
      answer.writeHead(status, { 'content-type': 'text/plain' }).end(text);
    }
  }

  private async ask(
    what: { asked: IncomingMessage; url: URL; hasBody: boolean },
    answer: ServerResponse,
  ): Promise<IncomingMessage> {
    const { asked, url, hasBody } = what;
    for (;;) {
      const sent = await this.requestFor(asked, url, hasBody);
      const replied = once(sent, 'response');
      sent.on('error', () => undefined);
      answer.once('close', () => answer.writableFinished || sent.destroy());
      if (hasBody) asked.pipe(sent);
      else sent.end();
      try {
        return (await replied)[0] as IncomingMessage;
      } catch (error) {
        // The host may have closed a kept connection just as it was used again.
        if (!sent.reusedSocket || answer.destroyed) throw error;
      }
    }
  }

  private async requestFor(
    { method, headers: given }: IncomingMessage,
    url: URL,
    hasBody: boolean,
  ): Promise<ClientRequest> {
    const target = targetOf(url);
    const [path, headers] = [`${url.pathname}${url.search}`, { ...passed(given), host: url.host }];
    if (url.protocol === 'https:') {
      // A body cannot be sent twice, so it gets a connection of its own.
      return request({ ...target, method, path, headers, agent: hasBody ? this.secureAgent({}) : this.pool });
    }
    const route = await this.routes.find(target);
    const { via } = route;
    if (via) {
      const whole = { method, path: `${url.origin}${path}`, headers: { ...headers, ...loginAt(via) }, agent: false };
      if (via.protocol === 'http:') return request(via.origin, whole);
      return requestOverTls(via.origin, {
        ...whole,
        servername: serverName(via.hostname),
        ca: trustedCertificates(this.plan.trustFiles),
      });
    }
    const socket = await this.routes.open(route);
    return request({ method, path, headers, createConnection: () => socket });
  }

  private secureAgent(options: { keepAlive?: boolean }): Agent {
    const connect = async (target: Target): Promise<Socket> => {
      const socket = await this.routes.open(await this.routes.find(target));
      this.context ??= tls.createSecureContext({ ca: trustedCertificates(this.plan.trustFiles) });
      const name = { host: addressIn(target.host) ?? target.host, servername: serverName(target.host) };
      socket.allowHalfOpen = false;
      const secure = tls.connect({ socket, ...name, secureContext: this.context });
      await once(secure, 'secureConnect');
      return secure;
    };
    const createConnection = (target: Target, done: (error: unknown, socket?: Socket) => void): void =>
      void connect(target).then((socket) => done(null, socket), done);
    return Object.assign(new Agent(options), { createConnection });
  }

  private async joinLoopback(client: Socket, port: number): Promise<void> {
    const target = { host: 'localhost', port };
    try {
      join(client, await this.routes.open({ ...target, addresses: ['127.0.0.1', '::1'] }));
    } catch (error) {
      this.note(error, target);
      client.destroy();
    }
  }

  private refusalOfName(name: string): Error | null {
    try {
      this.guard.access(targetOf(urlOf(`https://${name}`)));
      return null;
    } catch (error) {
      return new Error(this.note(error).text);
    }
  }

  private noteDistrust(error: Error, { servername }: tls.TLSSocket & { servername?: unknown }): void {
    if (!/alert (unknown ca|bad certificate|certificate unknown)/.test(error.message)) return;
    const why =
      "a program does not trust Septet's certificate for it. A host that is in the repos entry's hosts keeps its own";
    if (typeof servername === 'string') this.note(new Error(why), { host: servername, port: 443 });
  }

  private note(error: unknown, target?: Target): { status: number; text: string } {
    if (error instanceof Refusal) {
      if (this.refusals.size < MAX_TOLD) this.refusals.set(error.message, error.entry);
      return { status: 403, text: `${error.message}\n` };
    }
    const untrusted = UNTRUSTED.test((error as NodeJS.ErrnoException).code ?? '');
    const text = `Septet could not reach ${target?.host}: ${messageOf(error)}.${untrusted ? " Name its certificate's authority in SSL_CERT_FILE." : ''}`;
    if (target && this.troubles.size < MAX_TOLD) this.troubles.set(target.host, text);
    return { status: 502, text: `${text}\n` };
  }
}

function checkDownload(
  { method = '', headers }: IncomingMessage,
  { host, url, hasBody }: Target & { url: URL; hasBody: boolean },
): void {
  const named = Object.assign(new URL(url), { hostname: host });
  if (!isDownload({ method, url: named, contentType: headers['content-type'], hasBody })) {
    throw new Refusal(`a ${method} to ${host}`, 'an install may only download from there');
  }
  if (isStrangersBucket(named)) throw new Refusal(host, 'only the buckets of known tools are open', host);
}

function urlOf(text: string): URL {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new Refusal('a request', 'it names no host');
}

function serverName(host: string): string {
  return addressIn(host) ? '' : host;
}

function passed(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_PASSED.test(name)));
}

function join(client: Socket, server: Socket): void {
  for (const [from, to] of [
    [client, server],
    [server, client],
  ] as const) {
    from.allowHalfOpen = true;
    from.on('error', () => to.destroy()).on('close', () => to.destroySoon());
    from.pipe(to);
  }
  if (client.destroyed) server.destroy();
}
