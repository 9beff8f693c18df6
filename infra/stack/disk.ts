import { statfsSync } from 'node:fs';
import { messageOf, unlessFails, UsageError } from '../../domain/errors';
import type { Home } from '../home';

/** With less than this, a server cannot even write down why it failed. */
const FULL_BYTES = 1_000_000;

/** Puts a fault of the home's disk in the person's words. Any other error is returned as it is. */
export function explainDiskError(error: unknown, home: Home): unknown {
  const { code = '', syscall = '' } = error as NodeJS.ErrnoException;
  if (['EACCES', 'EROFS', 'ENOTDIR'].includes(code) && !syscall.startsWith('spawn')) {
    return new UsageError(`Cannot use ${home.dir}: ${messageOf(error)}. Set SEPTET_HOME to a folder of your own.`);
  }
  if (['ENOSPC', 'EDQUOT'].includes(code) || /no space left|disk is full/i.test(messageOf(error)) || isFull(home)) {
    return new UsageError(`The disk that holds ${home.dir} is full. Free some space, then run the command again.`);
  }
  return error;
}

export function isFull(home: Home): boolean {
  const disk = unlessFails(() => statfsSync(home.dir));
  return !!disk?.blocks && disk.bavail * disk.bsize < FULL_BYTES;
}
