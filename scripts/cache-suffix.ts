import { createRequire } from 'node:module';
import type * as fs from 'node:fs';

/** V8 checks only its own version, and may crash on a code cache from another build of Node. */
export function cacheSuffix(): string {
  const { size } = (createRequire(import.meta.url)('node:fs') as typeof fs).statSync(process.execPath);
  return `.${process.version}-${process.arch}-${size}.cache`;
}
