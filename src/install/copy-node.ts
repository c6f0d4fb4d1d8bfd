import { realpathSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { ancestry, copyTree } from './copy-packages.js';
import { runTool } from './tool.js';

/** Whether only root (or we) could replace this file, and everyone can reach it. */
export function isDependable(file: string): boolean {
  return [...ancestry(resolve(file)), ...ancestry(realpathSync(file))].every((path) => {
    const stats = statSync(path);
    const trusted = stats.uid === 0 || stats.uid === process.geteuid?.();
    return trusted && !(stats.mode & 0o022) && stats.mode & (stats.isDirectory() ? 0o001 : 0o004);
  });
}

/** The shared libraries that this Node loads in a bare environment, such as pmcd gives it. */
export function librariesOf(node: string): string[] {
  const listing = runTool(node, ['-p', 'process.report.getReport().sharedObjects.join("\\n")'], { env: {} });
  return listing.split('\n').filter((path) => path.startsWith('/'));
}

/**
 * The Node binary for an agent to run on: this one, or where it cannot be depended on, a copy in `draft`.
 * The copy's path is given below `runtime`, which `draft` is about to replace.
 */
export function provideNode(draft: string, runtime: string): string {
  const node = process.execPath;
  const doubtful = (file: string): boolean =>
    file.startsWith(`${realpathSync(join(draft, '..'))}/`) || !isDependable(file);
  const libraries = librariesOf(node).filter(doubtful);
  if (!doubtful(node) && libraries.length === 0) return node;

  // A Node that brings its own libraries looks for them in ../lib.
  const copy = join(draft, 'node/bin/node');
  copyTree(node, copy);
  for (const library of libraries) copyTree(library, join(draft, 'node/lib', basename(library)));
  const stray = librariesOf(copy).find(
    (file) => !file.startsWith(`${realpathSync(draft)}/`) && doubtful(file),
  );
  if (stray) throw new Error(`${node} loads ${stray}, which another user could replace; use another Node`);
  return join(runtime, 'node/bin/node');
}
