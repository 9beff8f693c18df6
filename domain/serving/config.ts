import { z } from 'zod';
import { isSafeForTokens } from './address';
import { isRepoPattern } from './repos';

/** `serve` in the operator's configuration. */
export const Serve = z.strictObject({
  /** The address that people use, which is their proxy's. */
  url: z.string().refine(isSafeForTokens, 'expected an https:// address with no login or query').optional(),
  repos: z
    .array(z.string().refine(isRepoPattern, 'expected a git URL with no login, whose last part may be *'))
    .default([]),
  proxy: z
    .strictObject({
      header: z.string().regex(/^[\w-]+$/, 'expected the name of a header, such as X-Forwarded-Email'),
      from: z
        .array(
          z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'expected an IP address, or a range as 10.1.2.0/24'),
        )
        .min(1),
    })
    .optional(),
});
export type Serve = z.infer<typeof Serve>;
