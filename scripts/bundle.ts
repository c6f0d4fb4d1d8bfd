// Builds the programs and libraries as a few large files. Loading our modules one by one takes longer than most of
// what the command line then does, and leaves the agent larger. A package that is not among the `dependencies` is
// inlined, so users need not install it.
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { LIBRARIES, MANIFEST } from './libraries.js';

// Two folders below the package's root, like src/os, so that `PACKAGE_ROOT` is also right in a chunk.
const CHUNKS = join(PACKAGE_ROOT, 'dist/chunks');

/** Returns the files that went in. */
async function bundle(entryPoints: string[]): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: PACKAGE_ROOT,
    entryPoints,
    outbase: 'src',
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    splitting: true,
    metafile: true,
    format: 'esm',
    target: 'node20',
    // For Node, yaml offers only CommonJS, which cannot be trimmed.
    platform: 'neutral',
    mainFields: ['module', 'main'],
    external: ['node:*', ...Object.keys(MANIFEST.dependencies)],
  });
  return Object.keys(metafile.inputs);
}

function licenceOf(folder: string): string {
  const path = join(PACKAGE_ROOT, folder);
  const files = readdirSync(path).filter((name) => /^(licen[cs]e|notice)(\.md|\.txt)?$/i.test(name));
  if (files.length === 0) throw new Error(`${folder} has no licence file, so it cannot be inlined`);
  const texts = files.map((name) => readFileSync(join(path, name), 'utf8'));
  return [folder.replace(/.*node_modules\//, ''), ...texts].join('\n\n');
}

const sources = readdirSync(join(PACKAGE_ROOT, 'src'), { recursive: true, encoding: 'utf8' });
const programs = sources.filter((path) => path.endsWith('main.ts'));

rmSync(CHUNKS, { recursive: true, force: true });
// Each program is bundled by itself. Sharing would cut it into more chunks, and load parts of zod that it never uses.
const inputs = await Promise.all([
  ...programs.map((path) => bundle([`src/${path}`])),
  bundle(LIBRARIES.map((name) => `src/${name}/index.ts`)),
]);
const inlined = new Set(
  inputs.flat().flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
);
writeFileSync(join(CHUNKS, 'LICENSES'), [...inlined].sort().map(licenceOf).join('\n'));
