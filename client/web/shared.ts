// The server of `septet serve`: the same page and routes, for each person under their own name.
import { BlockList, isIPv6 } from 'node:net';
import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { messageOf } from '../../domain/errors';
import type { Serve } from '../../domain/serving/config';
import { Member, type Person } from '../../domain/serving/member';
import { LOOPBACK_HOST } from '../../infra/stack/ports';
import type { People } from '../../infra/store/people';
import type { Connections } from '../connections';
import { Local } from '../local';
import { clip, oneLine } from '../wording';
import type { Admit } from './api';
import { appOf } from './app';
import { bearerOf, fromOrigin, headers, refusal, textLimit } from './guards';
import { pageFiles } from './page-files';
import { SIGN_IN_STYLE, signInPage } from './sign-in';

const COOKIE = 'septet';
const COOKIE_SECONDS = 30 * 86_400;

export function sharedApp(connections: Connections, { url, repos, proxy }: Serve): Hono {
  const address = url ? new URL(url) : undefined;
  const isOwnHost = (host = ''): boolean => host.toLowerCase() === address?.host || LOOPBACK_HOST.test(host);
  const proxies = addressList(proxy?.from ?? []);
  const prefix = address?.protocol === 'https:' ? 'host' : undefined;
  /** Whoever asks is not known yet, so why the database fails is for the operator alone. */
  const lookUp = (find: (people: People) => Promise<Person | undefined>): Promise<Person | undefined> =>
    connections
      .read((store) => find(store.people))
      .catch((error: unknown) => {
        connections.progress(messageOf(error));
        throw refusal(503, 'The server cannot use its database just now.');
      });
  const withToken = (token: string): Promise<Person | undefined> => lookUp((people) => people.withToken(token));

  /** A token is never taken from the address, which proxies log. It is looked up each time, so revoking is instant. */
  async function personOf(c: Context): Promise<Person | undefined> {
    const { remoteAddress = '' } = (c.env as HttpBindings).incoming.socket;
    const claimed = proxy && proxies.check(remoteAddress, familyOf(remoteAddress)) && c.req.header(proxy.header);
    if (!claimed) {
      const token = bearerOf(c) ?? getCookie(c, COOKIE, prefix);
      return token ? withToken(token) : undefined;
    }
    // A site that points its own name at this server could have a browser on the proxy's machine send that header.
    if (!isOwnHost(c.req.header('host'))) throw refusal(403, 'The proxy must pass on the Host header of serve.url.');
    const person = await lookUp((people) => people.knownAs(claimed));
    if (person) return person;
    throw refusal(401, `This server does not know ${clip(oneLine(claimed), 100)}. Ask an admin to add you.`);
  }

  const admit: Admit = async (c) => {
    const person = await personOf(c);
    if (person) return new Local(connections.as(new Member(person, repos)));
    throw refusal(401, 'The token is missing, wrong or revoked. An admin makes one with septet people add.');
  };

  const entrance = new Hono()
    .use(
      headers({ shared: true, styles: [SIGN_IN_STYLE] }),
      fromOrigin(
        (c) => address?.origin ?? (isOwnHost(c.req.header('host')) ? `http://${c.req.header('host')}` : undefined),
      ),
    )
    .get('/', async (c, next) => ((await personOf(c)) ? next() : c.html(signInPage(), 401)))
    .post('/', textLimit, async (c) => {
      const token = new URLSearchParams(await c.req.text()).get('token')?.trim() ?? '';
      if (!(await withToken(token))) return c.html(signInPage('That token is wrong or revoked.'), 401);
      setCookie(c, COOKIE, token, { prefix, httpOnly: true, sameSite: 'Lax', maxAge: COOKIE_SECONDS });
      return c.redirect('./', 303);
    });

  const page = pageFiles({ repo: repos.find((repo) => !repo.includes('*')) ?? '' }).post(
    '/sign-out',
    textLimit,
    (c) => {
      deleteCookie(c, COOKIE, { prefix });
      return c.redirect('./', 303);
    },
  );
  return appOf({ entrance, admit, page });
}

function addressList(ranges: string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [start = '', bits] = range.split('/');
    if (bits) list.addSubnet(start, Number(bits), familyOf(start));
    else list.addAddress(start, familyOf(start));
  }
  return list;
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIPv6(address) ? 'ipv6' : 'ipv4';
}
