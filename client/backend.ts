import { Connections } from './connections';
import { Local } from './local';
import type { Backend } from './operations';
import { Remote } from './remote';
import type { SeptetOptions } from './types';

export function backendFor(options: SeptetOptions): Backend {
  const { SEPTET_URL: url, SEPTET_TOKEN: token } = options.env ?? process.env;
  return url?.trim() ? new Remote({ ...options, url, token }) : new Local(new Connections(options));
}
