import type { HttpBindings } from '@hono/node-server';
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import { MAX_ATTACHED_BYTES } from '../../domain/models/images';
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
      imgSrc: ["'self'", 'blob:'],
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

  const text = limitedTo(MAX_BODY_MIB, 'The text', 'Commit long material and name its path instead.');
  const form = limitedTo(MAX_BODY_MIB + MAX_ATTACHED_BYTES / 2 ** 20, 'The form', 'Attach fewer or smaller images.');
  return [headers, caller, (c, next) => (isForm(c) ? form : text)(c, next)];
}

export function isForm(c: Context): boolean {
  return /^multipart\/form-data\b/i.test(c.req.header('content-type') ?? '');
}

function limitedTo(mebibytes: number, what: string, advice: string): MiddlewareHandler {
  return bodyLimit({
    maxSize: mebibytes * 2 ** 20,
    onError(c) {
      // The rest of the body is not read, so this connection cannot carry another request.
      c.header('connection', 'close');
      throw refusal(413, `${what} is over ${mebibytes} MiB. ${advice}`);
    },
  });
}

function refusal(status: 401 | 403 | 413, message: string): HTTPException {
  return new HTTPException(status, { message });
}
