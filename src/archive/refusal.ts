import { constants } from 'node:os';
import { PcpError, messageOf } from '../model/errors.js';

export const EINVAL = -constants.errno.EINVAL;
export const EEXIST = -constants.errno.EEXIST;

/** A failed system call as a PcpError whose code is the negated errno. Anything else is returned as it is. */
export function asPcpError(cause: unknown, base: string): unknown {
  const errno = cause instanceof Error && 'errno' in cause ? cause.errno : undefined;
  if (typeof errno !== 'number') return cause;
  return new PcpError(errno, `cannot write the archive ${base}: ${messageOf(cause)}`, { cause });
}
