// A worker that crashes or hangs cannot say what it was doing, so it writes that down first, in a file that the
// agent reads only afterwards.
import { readSync, writeSync } from 'node:fs';
import { libc, systemError } from '../../os/libc.js';

const BREADCRUMB_FD = 3;
const MFD_CLOEXEC = 1;

/** The lines that were being parsed. */
export interface Passage {
  /** A file's id, or a run's number. */
  readonly input: number;
  readonly offset: number;
  readonly end: number;
  /** Whether only the record at `offset` was. */
  readonly isAlone: boolean;
}

export interface Breadcrumb {
  readonly task: number;
  readonly passage?: Passage | undefined;
}

const fields = new Float64Array(5);

export function openBreadcrumb(): number {
  const create = libc<(name: string, flags: number) => number>(
    'int memfd_create(const char *, unsigned int)',
  );
  const fd = create('breadcrumb', MFD_CLOEXEC);
  if (fd < 0) throw systemError('memfd_create');
  return fd;
}

/** Task 0 is none. */
export function leaveBreadcrumb(task: number, passage?: Passage): void {
  fields.set(
    passage ? [task, passage.input, passage.offset, passage.end, Number(passage.isAlone)] : [task, -1],
  );
  writeSync(BREADCRUMB_FD, fields, 0, fields.byteLength, 0);
}

export function readBreadcrumb(fd: number): Breadcrumb {
  readSync(fd, fields.fill(0), 0, fields.byteLength, 0);
  const [task = 0, input = 0, offset = 0, end = 0, isAlone] = fields;
  return { task, passage: input >= 0 ? { input, offset, end, isAlone: isAlone === 1 } : undefined };
}
