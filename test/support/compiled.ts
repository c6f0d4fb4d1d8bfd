import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';

/** A module of src/ as one JavaScript file, for a child process to import. The build holds only the entries. */
export function compiled(module) {
  // From here it finds node_modules and `PACKAGE_ROOT`. Nothing ships a folder whose name starts with a dot.
  const outfile = join(PACKAGE_ROOT, 'dist/.tests', `${process.pid}-${module.replaceAll('/', '-')}.js`);
  const entryPoints = [join(PACKAGE_ROOT, 'src', module)];
  buildSync({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node', packages: 'external' });
  return outfile;
}
