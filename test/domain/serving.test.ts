import fc from 'fast-check';
import { readSignal } from '../../domain/questions/answers';
import { isSafeForTokens } from '../../domain/serving/address';
import { Serve } from '../../domain/serving/config';
import { checkedPerson } from '../../domain/serving/member';
import { listedAs } from '../../domain/serving/repos';

const LIST = ['https://git.example.com/shop/*', 'git@code.example.com:tools/deploy.git', 'ssh://git@old:2222/a/*.git'];

test.each([
  ['https://git.example.com/shop/cart', 'https://git.example.com/shop/cart'],
  ['git@git.example.com:shop/cart.git', 'https://git.example.com/shop/cart'],
  ['ssh://git@GIT.example.com:22/Shop/cart.git/', 'https://git.example.com/shop/cart'],
  ['http://me:secret@git.example.com:81/shop/.github', 'https://git.example.com/shop/.github'],
  ['https://code.example.com/tools/deploy', LIST[1]],
  ['old:a/b', 'ssh://git@old:2222/a/b.git'],
])('%s is known as %s', (given, url) => expect(listedAs(given, LIST)).toBe(url));

test.each([
  '',
  '.',
  '/srv/shop/cart',
  'git.example.com/shop/cart',
  'file://git.example.com/shop/cart',
  'ext::git.example.com/shop/cart',
  'https://git.example.com/shop',
  'https://git.example.com/shop/*',
  'https://git.example.com/shop/..',
  'https://git.example.com/shop/...git',
  'https://git.example.com/shop/cart/../../other/x',
  'https://git.example.com/shop/%2e%2e',
  'https://git.example.com/shop/cart?x',
  'https://git.example.com/shopping/cart',
  'https://git.example.com.example.test/shop/cart',
  'https://git.example.com@example.test/shop/cart',
  'https://code.example.com/tools/other',
])('%j is not on the list', (given) => expect(listedAs(given, LIST)).toBeUndefined());

test('whatever is named, the URL that is used lies under an entry of the list', () => {
  const piece = fc.constantFrom(
    '/',
    '..',
    '.',
    'shop',
    'cart',
    '.git',
    '@',
    ':',
    '\\',
    '%2f',
    '#',
    '-',
    ' ',
    '\n',
    '$&',
  );
  const named = fc.array(piece, { maxLength: 5 }).map((pieces) => `https://git.example.com/shop/${pieces.join('')}`);
  fc.assert(
    fc.property(named, (given) => {
      const url = listedAs(given, LIST);
      if (url) expect(new URL(url).href).toMatch(/^https:\/\/git\.example\.com\/shop\/[\w.-]+$/);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test.each([
  '/srv/shop',
  '~/src/*',
  'file:///srv/shop',
  'https://*/a/b',
  'https://h.test/*/b',
  'https://me:pw@h.test/a/b',
])('the list cannot hold %s', (entry) => expect(Serve.safeParse({ repos: [entry] }).success).toBe(false));

test('a token travels only over TLS or loopback', () => {
  const safe = ['https://septet.example.com/at', 'http://127.0.0.1:8080', 'http://localhost', 'http://[::1]:1'];
  const unsafe = [
    'http://septet.example.com',
    'http://127.0.0.1.example.com',
    'septet.example.com',
    'https://a:b@c.test',
  ];
  expect([...safe, ...unsafe].filter(isSafeForTokens)).toEqual(safe);
});

test('a name cannot pass for another, for an address, or for a line of a commit', () => {
  expect(checkedPerson({ name: ' Ana ', email: 'Ana@Example.com' })).toEqual({ name: 'ana', email: 'ana@example.com' });
  for (const name of ['', 'ana@laptop', 'аna', 'a\nb', '-a']) expect(() => checkedPerson({ name })).toThrow('A name');
  expect(() => checkedPerson({ name: 'ana', email: 'a@b>\nx' })).toThrow('not an email address');
});

test.each([
  ['approve', undefined, { kind: 'limit', limit: 'money' }, 'ignored'],
  ['reply', 'I approve the plan', { kind: 'limit', limit: 'money' }, 'ignored'],
  ['approve', undefined, { kind: 'limit', limit: 'follow' }, 'ignored'],
  ['approve', undefined, { kind: 'sandbox' }, 'ignored'],
  ['resume', undefined, { kind: 'limit', limit: 'money' }, 'answered'],
  ['approve', undefined, { kind: 'limit', limit: 'review' }, 'answered'],
  ['approve', undefined, { kind: 'plan', revision: 2 }, 'answered'],
])("a member's %s %j on %j is %s, and an admin's answers it", (signal: any, text, topic: any, outcome) => {
  const from = (member) => readSignal(signal, [{ question: 'q3', text, member }], { id: 'q3', topic, shown: true });
  expect(from(true).receipt.outcome).toBe(outcome);
  expect(from(true).answer === undefined).toBe(outcome === 'ignored');
  expect(from(undefined).receipt.outcome).toBe('answered');
});
