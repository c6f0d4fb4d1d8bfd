import { join } from 'node:path';
import { PACKAGE_ROOT } from './package-info.js';

export const PARSER_HEAP_MIB = 384;
const WORKER_HEAP_MIB = 512;

/**
 * Waking threads for each small collection, and optimising what runs once for a thousand lines, cost more than they save.
 * V8 renames such flags, and Node will not start with one that it does not know, so only Node 20 gets them.
 */
const WORKER_TUNING = process.version.startsWith('v20.')
  ? ['--single-threaded-gc', '--interrupt-budget=400000']
  : [];

const program = (name: string, ...flags: string[]): { name: string; path: string; flags: string[] } => ({
  name,
  path: join(PACKAGE_ROOT, `dist/${name}.js`),
  flags,
});

/** The programs that start often, and so have a code cache. V8 accepts one only under the flags that made it. */
export const PROGRAMS = {
  cli: program('cli/main'),
  parser: program('config/parser-main', `--max-old-space-size=${PARSER_HEAP_MIB}`),
  worker: program(
    'sources/worker/main',
    `--max-old-space-size=${WORKER_HEAP_MIB}`,
    '--max-semi-space-size=4',
    ...WORKER_TUNING,
  ),
};
