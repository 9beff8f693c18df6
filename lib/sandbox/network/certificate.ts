// Node can sign but cannot write a certificate. These two have a fixed shape, which a few lines of DER give.
import { createHash, generateKeyPairSync, randomBytes, sign, type KeyObject } from 'node:crypto';
import { toPem } from './trust';

const DAY_MS = 86_400_000;

export interface Issued {
  authority: string;
  certificate: string;
  key: string;
}

function der(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts);
  const { length } = body;
  const size = length < 0x80 ? [length] : length < 0x100 ? [0x81, length] : [0x82, length >> 8, length & 0xff];
  return Buffer.concat([Buffer.from([tag, ...size]), body]);
}

const hex = (text: string): Buffer => Buffer.from(text, 'hex');
const sequence = (...parts: Buffer[]): Buffer => der(0x30, ...parts);
const oid = (encoded: string): Buffer => der(0x06, hex(encoded));
const TRUE = der(0x01, hex('ff'));
const ECDSA_SHA256 = sequence(oid('2a8648ce3d040302'));
const SERVER_AUTH = oid('2b06010505070301');
const EXTENSIONS = {
  keyId: '0e',
  keyUsage: '0f',
  names: '11',
  constraints: '13',
  authorityKeyId: '23',
  purposes: '25',
};

const extension = (kind: keyof typeof EXTENSIONS, value: Buffer): Buffer =>
  sequence(
    oid(`551d${EXTENSIONS[kind]}`),
    ...(kind === 'constraints' || kind === 'keyUsage' ? [TRUE] : []),
    der(0x04, value),
  );
const commonName = (name: string): Buffer => sequence(der(0x31, sequence(oid('550403'), der(0x0c, Buffer.from(name)))));
const inDays = (days: number): Buffer =>
  der(0x17, Buffer.from(`${new Date(Date.now() + days * DAY_MS).toISOString().replace(/\D/g, '').slice(2, 14)}Z`));
const bytesOf = (key: KeyObject): Buffer => key.export({ type: 'spki', format: 'der' });
const idOf = (key: KeyObject): Buffer => createHash('sha256').update(bytesOf(key)).digest().subarray(0, 20);

/** A certificate for these hosts, from an authority whose key is thrown away, so that it can never sign another. */
export function issueCertificate(hosts: string[]): Issued {
  const pair = (): { publicKey: KeyObject; privateKey: KeyObject } =>
    generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const [authority, server] = [pair(), pair()];
  const issuer = commonName('Septet install proxy authority');
  const issue = (subject: Buffer, key: KeyObject, ...extensions: Buffer[]): string => {
    const ids = [
      extension('keyId', der(0x04, idOf(key))),
      extension('authorityKeyId', sequence(der(0x80, idOf(authority.publicKey)))),
    ];
    const [version3, serial] = [der(0xa0, der(0x02, hex('02'))), der(0x02, hex('01'), randomBytes(15))];
    const validity = sequence(inDays(-1), inDays(30));
    const signed = sequence(
      version3,
      serial,
      ECDSA_SHA256,
      issuer,
      validity,
      subject,
      bytesOf(key),
      der(0xa3, sequence(...ids, ...extensions)),
    );
    return toPem(sequence(signed, ECDSA_SHA256, der(0x03, hex('00'), sign('sha256', signed, authority.privateKey))));
  };
  const [signsCertificates, signsHandshakes] = [der(0x03, hex('0204')), der(0x03, hex('0780'))];
  return {
    authority: issue(
      issuer,
      authority.publicKey,
      extension('constraints', sequence(TRUE)),
      extension('keyUsage', signsCertificates),
    ),
    certificate: issue(
      commonName('Septet install proxy'),
      server.publicKey,
      extension('keyUsage', signsHandshakes),
      extension('purposes', sequence(SERVER_AUTH)),
      extension('names', sequence(...hosts.map((host) => der(0x82, Buffer.from(host))))),
    ),
    key: server.privateKey.export({ type: 'pkcs8', format: 'pem' }) as string,
  };
}
