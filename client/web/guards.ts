// What a request passes, in this order, before it reaches a route: headers, origin, who sends it, size.
import type { Context, MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import { MAX_ATTACHED_BYTES } from '../../domain/models/images';

/** Room for the longest task, with every character escaped. */
const MAX_BODY_MIB = 2;

/** A shared server knows a browser by a cookie, which goes with another site's frames and images too. */
export function headers({ shared, styles = [] }: { shared: boolean; styles?: string[] }): MiddlewareHandler {
  const secure = secureHeaders({
    contentSecurityPolicy: {
      defaultSrc: ["'none'"],
      scriptSrc: ["'self'"],
      styleSrc: ["'self'", ...styles],
      imgSrc: ["'self'", 'blob:'],
      connectSrc: ["'self'"],
      baseUri: ["'none'"],
      formAction: [shared ? "'self'" : "'none'"],
      requireTrustedTypesFor: ["'script'"],
    },
    // An editor shows the personal page in a frame. There only a holder of the token can frame it.
    xFrameOptions: shared && 'DENY',
    crossOriginResourcePolicy: shared,
    // The personal page has its token in its address. With no referrer at all, a form would be sent with no origin.
    referrerPolicy: shared ? 'same-origin' : 'no-referrer',
    strictTransportSecurity: false,
  });
  return (c, next) => {
    c.header('cache-control', 'no-store');
    return secure(c, next);
  };
}

export function fromOrigin(own: (c: Context) => string | undefined): MiddlewareHandler {
  return (c, next) => {
    const origin = c.req.header('origin');
    if (origin !== undefined && origin !== own(c)) throw refusal(403, 'Other origins are refused.');
    return next();
  };
}

export function bearerOf(c: Context): string | undefined {
  return /^Bearer +(.*)/i.exec(c.req.header('authorization') ?? '')?.[1];
}

export const textLimit = limitedTo(MAX_BODY_MIB, 'The text', 'Commit long material and name its path instead.');
const formLimit = limitedTo(MAX_BODY_MIB + MAX_ATTACHED_BYTES / 2 ** 20, 'The form', 'Attach fewer or smaller images.');

/** The most that any route takes. */
export const sizeLimit: MiddlewareHandler = (c, next) => {
  const hasBody = Number(c.req.header('content-length')) > 0 || c.req.header('transfer-encoding') !== undefined;
  if (hasBody && c.req.method !== 'POST') throw tooLarge(c, 'Only a POST takes a body.');
  return (isForm(c) ? formLimit : textLimit)(c, next);
};

export function isForm(c: Context): boolean {
  return /^multipart\/form-data\b/i.test(c.req.header('content-type') ?? '');
}

function limitedTo(mebibytes: number, what: string, advice: string): MiddlewareHandler {
  return bodyLimit({
    maxSize: mebibytes * 2 ** 20,
    onError(c) {
      throw tooLarge(c, `${what} is over ${mebibytes} MiB. ${advice}`);
    },
  });
}

function tooLarge(c: Context, message: string): HTTPException {
  // The rest of the body is not read, so this connection cannot carry another request.
  c.header('connection', 'close');
  return refusal(413, message);
}

export function refusal(status: 401 | 403 | 413 | 503, message: string): HTTPException {
  return new HTTPException(status, { message });
}
