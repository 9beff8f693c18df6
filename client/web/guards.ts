import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import type { Peers } from '../../infra/stack/peers';
import { LOOPBACK_HOST } from '../../infra/stack/ports';

/** Room for the longest task, with every character escaped. */
const MAX_BODY_MIB = 2;

/** What every request passes, in order, before it reaches a route. */
export function guards(token: string, peers: Peers): MiddlewareHandler[] {
  const headers = secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: ["'none'"],
      scriptSrc: ["'self'"],
      styleSrc: ["'self'"],
      imgSrc: ["'self'"],
      connectSrc: ["'self'"],
      baseUri: ["'none'"],
      formAction: ["'none'"],
      requireTrustedTypesFor: ["'script'"],
    },
    // An editor shows the page in a frame. There is no cookie, so only a holder of the token can frame it.
    xFrameOptions: false,
    crossOriginResourcePolicy: false,
    strictTransportSecurity: false,
  });

  const caller: MiddlewareHandler = async (c, next) => {
    // The token is on the browser's command line, which every user can read.
    const { socket } = (c.env as HttpBindings).incoming;
    if (!(await peers.isOwner(socket))) throw refusal(403, 'This workspace belongs to another user.');
    const { host = '', origin, authorization } = c.req.header();
    if (!LOOPBACK_HOST.test(host)) throw refusal(403, 'The workspace answers only to 127.0.0.1 and localhost.');
    if (origin !== undefined && origin !== `http://${host}`) throw refusal(403, 'Other origins are refused.');
    const given = authorization?.replace(/^Bearer /i, '') ?? c.req.query('token') ?? '';
    if (!(await timingSafeEqual(token, given))) {
      throw refusal(401, 'The token is missing or old. Open the address that septet web printed.');
    }
    c.header('cache-control', 'no-store');
    await next();
  };

  const size = bodyLimit({
    maxSize: MAX_BODY_MIB * 1024 * 1024,
    onError(c) {
      // The rest of the body is not read, so this connection cannot carry another request.
      c.header('connection', 'close');
      throw refusal(413, `The text is over ${MAX_BODY_MIB} MiB. Commit long material and name its path instead.`);
    },
  });

  return [headers, caller, size];
}

function refusal(status: 401 | 403 | 413, message: string): HTTPException {
  return new HTTPException(status, { message });
}
