import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { ownPackage } from '../os/package-info.js';
import { writeWithMode } from './changes.js';

interface Manifest {
  readonly files?: readonly string[];
  readonly dependencies?: Readonly<Record<string, string>>;
  readonly optionalDependencies?: Readonly<Record<string, string>>;
  readonly peerDependencies?: Readonly<Record<string, string>>;
}

/** This path and every folder above it, nearest first. */
export function ancestry(path: string): string[] {
  return path === '/' ? [path] : [path, ...ancestry(dirname(path))];
}

const isPackage = (folder: string): boolean => fs.existsSync(join(folder, 'package.json'));

const readManifest = (folder: string): Manifest =>
  JSON.parse(fs.readFileSync(join(folder, 'package.json'), 'utf8')) as Manifest;

export function makePublicFolder(path: string): void {
  if (fs.existsSync(path)) return;
  makePublicFolder(dirname(path));
  fs.mkdirSync(path, 0o755);
  fs.chmodSync(path, 0o755);
}

/** Copies contents alone: no owner, write bit or symlink back to the source comes along. */
export function copyTree(from: string, to: string): void {
  const stats = fs.statSync(from, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    const names = fs.readdirSync(from).filter((name) => name !== 'node_modules' && !name.startsWith('.'));
    for (const name of names) copyTree(join(from, name), join(to, name));
  } else if (stats?.isFile()) {
    makePublicFolder(dirname(to));
    writeWithMode(to, fs.readFileSync(from), stats.mode & 0o100 ? 0o755 : 0o644);
  }
}

/** What to copy of a package. npm has sifted an installed one already; of a checkout we take its `files`. */
function shippedPaths(folder: string): string[] {
  const { files } = readManifest(folder);
  if (!files || folder.includes('/node_modules/')) return ['.'];
  // A pattern stands for the whole folder that it searches.
  const paths = files
    .filter((path) => !path.startsWith('!'))
    .map((path) => path.replace(/[^/]*[*?[{].*/, ''));
  return ['package.json', ...paths];
}

function locate(name: string, from: string): string | undefined {
  const found = ancestry(from)
    .map((folder) => join(folder, 'node_modules', name))
    .find(isPackage);
  return found && fs.realpathSync(found);
}

/** The packages that this one loads, by name. */
function dependenciesOf(folder: string): Map<string, string> {
  const { dependencies = {}, optionalDependencies = {}, peerDependencies } = readManifest(folder);
  const found = new Map<string, string>();
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
    const source = locate(name, folder);
    if (source) found.set(name, source);
    else if (name in dependencies && !(name in optionalDependencies)) {
      throw new Error(`${folder} needs the package ${name}, which is not installed; run npm install`);
    }
  }
  return found;
}

/**
 * Copies the package that holds `entry` to `runtime/package`, and each package that it needs to a folder of
 * its own, linked into the `node_modules` of those that load it. Returns the entry's path below `runtime`.
 */
export function copyPackages(entry: string, runtime: string): string {
  const root = ancestry(dirname(entry)).find(isPackage);
  if (!root) throw new Error(`${entry} is in no npm package; put a package.json beside it`);
  const copies = new Map([[root, join(runtime, 'package')]]);

  // The loop also visits what it adds to the map.
  for (const [source, copy] of copies) {
    for (const path of shippedPaths(source)) copyTree(join(source, path), join(copy, path));
    const needs = dependenciesOf(source);
    // An agent needs this library, whether or not its package.json says so.
    const library = source === root && (locate('pcp-pipe', root) ?? ownPackage());
    if (library) needs.set('pcp-pipe', library);
    for (const [name, needed] of needs) {
      if (needed === source) continue;
      const target = copies.get(needed) ?? join(runtime, 'modules', `${copies.size}`, 'node_modules', name);
      copies.set(needed, target);
      const link = join(copy, 'node_modules', name);
      makePublicFolder(dirname(link));
      fs.symlinkSync(relative(dirname(link), target), link);
    }
  }
  const copied = join('package', relative(root, entry));
  copyTree(entry, join(runtime, copied));
  return copied;
}
