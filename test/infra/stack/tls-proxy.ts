import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createSecureServer, type IncomingHttpHeaders } from 'node:http2';
import type { AddressInfo, Socket } from 'node:net';
import { join } from 'node:path';
import type { TLSSocket } from 'node:tls';

export interface TlsProxy {
  address: string;
  /** Self-signed, so it is also its own authority, for the server and for clients. */
  certificate: string;
  privateKey: string;
  /** The names of the calls that were let through. */
  calls: string[];
  close(): void;
}

/** Stands before a Temporal server as Temporal Cloud does: only TLS, and an API key or a client certificate. */
export async function startTlsProxy(dir: string, upstreamAddress: string, apiKey: string): Promise<TlsProxy> {
  const [certificate, privateKey] = [join(dir, 'certificate.pem'), join(dir, 'key.pem')];
  const request =
    'req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=septet.test -addext subjectAltName=DNS:septet.test';
  const extensions = ['-addext', 'basicConstraints=critical,CA:FALSE'];
  execFileSync('openssl', [...request.split(' '), ...extensions, '-out', certificate, '-keyout', privateKey], {
    stdio: 'ignore',
  });

  const cert = readFileSync(certificate);
  const server = createSecureServer({
    cert,
    key: readFileSync(privateKey),
    ca: cert,
    requestCert: true,
    rejectUnauthorized: false,
  });
  const upstream = connect(`http://${upstreamAddress}`).on('error', () => undefined);
  const sockets: Socket[] = [];
  const calls: string[] = [];
  server.on('connection', (socket: Socket) => sockets.push(socket));
  server.on('stream', (stream, headers) => {
    stream.on('error', () => undefined);
    if (headers.authorization !== `Bearer ${apiKey}` && !(stream.session?.socket as TLSSocket).authorized) {
      const refusal = {
        'content-type': 'application/grpc',
        'grpc-status': '16',
        'grpc-message': 'Request unauthorized',
      };
      return stream.respond(refusal, { endStream: true });
    }
    calls.push(headers[':path']!.split('/').pop()!);
    const forwarded = upstream.request({ ...headers, ':scheme': 'http' }).on('error', () => stream.destroy());
    let trailers: IncomingHttpHeaders = {};
    stream.on('close', () => forwarded.close(8)).pipe(forwarded);
    forwarded.on('trailers', (received) => (trailers = received));
    forwarded.on('response', (response) => {
      if (stream.destroyed) return;
      if (response['grpc-status']) return stream.respond(response, { endStream: true });
      stream.respond(response, { waitForTrailers: true });
      forwarded.pipe(stream.on('wantTrailers', () => stream.sendTrailers(trailers)));
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    certificate,
    privateKey,
    calls,
    close() {
      server.close();
      upstream.destroy();
      for (const socket of sockets) socket.destroy();
    },
  };
}
