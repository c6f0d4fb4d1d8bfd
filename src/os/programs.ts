import { join } from 'node:path';
import { PACKAGE_ROOT } from './package-info.js';

export const PARSER_HEAP_MIB = 384;
const WORKER_HEAP_MIB = 512;

/** V8 renames its tuning flags, and Node will not start with one that it does not know. */
const onNode20 = (flag: string): string[] => (process.version.startsWith('v20.') ? [flag] : []);

/** Optimising what runs once for a thousand lines costs more than it saves. */
export const OPTIMISE_LATER = onNode20('--interrupt-budget=400000');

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
    // Waking threads for each small collection costs more than it saves.
    ...onNode20('--single-threaded-gc'),
    ...OPTIMISE_LATER,
  ),
};
