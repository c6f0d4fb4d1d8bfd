import { readFileSync } from 'node:fs';
import { PACKAGE_ROOT } from '../src/os/package-info.js';

export const MANIFEST = JSON.parse(readFileSync(`${PACKAGE_ROOT}package.json`, 'utf8')) as {
  readonly dependencies: Readonly<Record<string, string>>;
  readonly exports: Readonly<Record<string, unknown>>;
};

/** Each is `src/NAME/index.ts`, exported as `pcp-pipe/NAME`. */
export const LIBRARIES = Object.keys(MANIFEST.exports).flatMap((path) => /^\.\/(\w+)$/.exec(path)?.[1] ?? []);
