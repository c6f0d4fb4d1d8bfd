import { getSystemErrorMap } from 'node:util';
import { nameOfCode } from './metric.js';

/** PCP's error codes, without their `PM_ERR_` prefix. A negated errno is a valid code too. */
export const PM_ERR = {
  GENERIC: -12345,
  PMNS: -12346,
  NOPMNS: -12347,
  TEXT: -12349,
  VALUE: -12351,
  TIMEOUT: -12353,
  NAME: -12357,
  PMID: -12358,
  INDOM: -12359,
  INST: -12360,
  CONV: -12362,
  IPC: -12366,
  EOF: -12368,
  LABEL: -12372,
  LOGREC: -12373,
  NOCONTEXT: -12376,
  NOAGENT: -12386,
  PERMISSION: -12387,
  CONNLIMIT: -12388,
  AGAIN: -12389,
  ISCONN: -12390,
  NOTCONN: -12391,
  NONLEAF: -12394,
  TYPE: -12397,
  BADSTORE: -12400,
  LOGCHANGETYPE: -12404,
  NOLABELS: -12410,
  TOOSMALL: -12443,
  TOOBIG: -12444,
  NYI: -21344,
} as const;

const MEANINGS: Record<keyof typeof PM_ERR, string> = {
  GENERIC: 'unspecified failure',
  PMNS: 'the namespace has a syntax error',
  NOPMNS: 'pmcd could not load its namespace',
  TEXT: 'no help text',
  VALUE: 'no value',
  TIMEOUT: 'pmcd did not answer in time',
  NAME: 'no such metric name',
  PMID: 'no such metric id',
  INDOM: 'no such instance domain',
  INST: 'no such instance',
  CONV: 'the value does not fit its type',
  IPC: 'the peer broke the protocol',
  EOF: 'the connection closed',
  LABEL: 'the archive has a bad label record',
  LOGREC: 'the archive has a bad record',
  NOCONTEXT: 'the archive or connection is closed',
  NOAGENT: 'the agent is not running',
  PERMISSION: 'permission denied',
  CONNLIMIT: 'pmcd accepts no more connections from this host',
  AGAIN: 'not available now; try again',
  ISCONN: 'already running',
  NOTCONN: 'not connected',
  NONLEAF: 'the name is a subtree, not a metric',
  TYPE: 'wrong or unknown type',
  BADSTORE: 'the stored value was refused',
  LOGCHANGETYPE: 'a metric cannot change its type within an archive',
  NOLABELS: 'labels are not supported',
  TOOSMALL: 'too few items',
  TOOBIG: 'too large',
  NYI: 'not supported',
};

/** Puts a PCP error code or a negated errno into words. */
export function pmErrStr(code: number): string {
  if (code === 0) return 'no error';
  const name = nameOfCode(PM_ERR, code);
  return name ? MEANINGS[name] : (getSystemErrorMap().get(code)?.[1] ?? `unknown error ${code}`);
}

export class PcpError extends Error {
  override readonly name = 'PcpError';

  constructor(
    readonly code: number,
    message: string = pmErrStr(code),
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** The words of anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The errno name, such as `ENOENT`, of a failed system call. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}
