// The certificate authorities that the operator's programs trust, in the forms that each program reads.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import { words } from '../../../domain/text/text';

const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/cert.pem',
  '/etc/ssl/ca-bundle.pem',
];
const MAC_KEYCHAIN = '/Library/Keychains/System.keychain';
const PEM = /-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g;
/** How a certificate starts. Java's stores, JKS or PKCS #12 with no password, hold theirs as they are. */
const DER_START = /0\x82[^]{2}0\x82[^]{2}\xa0.{4}/g;
const VERSION_3 = Buffer.from([0xa0, 3, 2, 1, 2]);

/** Each names a file of authorities. */
export const TRUST_VARIABLES = words(`
  SSL_CERT_FILE NIX_SSL_CERT_FILE NODE_EXTRA_CA_CERTS CURL_CA_BUNDLE REQUESTS_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
  CARGO_HTTP_CAINFO npm_config_cafile BUNDLE_SSL_CA_CERT HEX_CACERTS_PATH DENO_CERT`);

/** `java` is the program, if the machine has one. */
export function trustFiles(named: string[], { java, javaHome }: { java?: string; javaHome?: string }): string[] {
  const homes = [javaHome, java && join(realpathSync(java), '../..')].flatMap((home) => home ?? []);
  const stores = homes.flatMap((home) => [join(home, 'lib/security/cacerts'), join(home, 'jre/lib/security/cacerts')]);
  const files = [...named, ...SYSTEM_BUNDLES, ...stores].filter((path) => existsSync(path) && statSync(path).isFile());
  return [...new Set(files.map((path) => realpathSync(path)))];
}

/** Those of the files, Node's own, and on macOS those that were added to the system's keychain. As PEM, each once. */
export function trustedCertificates(files: string[]): string[] {
  const added =
    existsSync(MAC_KEYCHAIN) && spawnSync('/usr/bin/security', ['find-certificate', '-a', '-p', MAC_KEYCHAIN]).stdout;
  const stores = [
    Buffer.from(rootCertificates.join('\n')),
    ...files.map((path) => readFileSync(path)),
    ...(added ? [added] : []),
  ];
  return [...new Set(stores.flatMap(certificatesIn).map(toPem))];
}

export function toPem(certificate: Buffer): string {
  return `-----BEGIN CERTIFICATE-----\n${certificate.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`;
}

/** A JKS file. Java reads one without being told its password, and then does not check its digest. */
export function javaStore(pem: string): Buffer {
  const number = (value: number, bytes = 4): Buffer => Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
  const text = (value: string): Buffer[] => [number(value.length, 2), Buffer.from(value)];
  const certificates = certificatesIn(Buffer.from(pem));
  const entries = certificates.flatMap((bytes, index) => [
    ...[number(2), ...text(`authority-${index}`), number(0, 8)],
    ...[...text('X.509'), number(bytes.length), bytes],
  ]);
  const store = Buffer.concat([number(0xfeedfeed), number(2), number(certificates.length), ...entries]);
  // The format's own salt, after the password that every JDK's store has.
  const digest = createHash('sha1').update(Buffer.from('changeit', 'utf16le').swap16()).update('Mighty Aphrodite');
  return Buffer.concat([store, digest.update(store).digest()]);
}

function certificatesIn(store: Buffer): Buffer[] {
  const text = store.toString('latin1');
  const encoded = [...text.matchAll(PEM)].map(([, body]) => Buffer.from(body!, 'base64'));
  const plain = [...text.matchAll(DER_START)].map(({ index }) =>
    store.subarray(index, index + 4 + store.readUInt16BE(index + 2)),
  );
  return [...encoded, ...plain.filter((bytes) => bytes.subarray(8, 13).equals(VERSION_3))];
}
