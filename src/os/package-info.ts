import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The folder that holds this package's `package.json`. */
export const PACKAGE_ROOT = fileURLToPath(new URL('../../', import.meta.url));

export function packageVersion(): string {
  return (JSON.parse(readFileSync(`${PACKAGE_ROOT}package.json`, 'utf8')) as { version: string }).version;
}
