import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The folder that holds this package's `package.json`. A user's CommonJS bundle has no `import.meta.url`. */
export const PACKAGE_ROOT = fileURLToPath(new URL('../../', import.meta.url ?? 'file:///'));

const MANIFEST = `${PACKAGE_ROOT}package.json`;
const readManifest = (): { name?: string; version: string } =>
  JSON.parse(readFileSync(MANIFEST, 'utf8')) as { name?: string; version: string };

export function packageVersion(): string {
  return readManifest().version;
}

/** This package's real folder. Undefined in a user's bundle, where `PACKAGE_ROOT` is some other folder. */
export function ownPackage(): string | undefined {
  return existsSync(MANIFEST) && readManifest().name === 'pcp-pipe' ? realpathSync(PACKAGE_ROOT) : undefined;
}
