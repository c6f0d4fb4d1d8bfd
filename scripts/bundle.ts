// Builds the programs and libraries as a few large files. Loading our modules one by one takes longer than most of
// what the command line then does, and leaves the agent larger. A package that is not among the `dependencies` is
// inlined, so users need not install it.
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { build, type BuildOptions } from 'esbuild';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { PROGRAMS } from '../src/os/programs.js';
import { cacheSuffix } from './cache-suffix.js';
import { LIBRARIES, MANIFEST } from './libraries.js';

// Two folders below the package's root, like src/os, so that `PACKAGE_ROOT` is also right in a chunk.
const CHUNKS = join(PACKAGE_ROOT, 'dist/chunks');

const EXTERNAL = ['node:*', ...Object.keys(MANIFEST.dependencies)];

/** Returns the files that went in. */
async function bundle(options: BuildOptions): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: PACKAGE_ROOT,
    bundle: true,
    format: 'esm',
    target: 'node20',
    // For Node, yaml offers only CommonJS, which cannot be trimmed.
    platform: 'neutral',
    mainFields: ['module', 'main'],
    external: EXTERNAL,
    ...options,
    metafile: true,
  });
  return Object.keys(metafile.inputs);
}

/** As modules, so that only the parts in use take memory. */
function bundleInChunks(entryPoints: string[], apart: string[] = []): Promise<string[]> {
  return bundle({
    entryPoints,
    outbase: 'src',
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    splitting: true,
    external: [...EXTERNAL, ...apart],
  });
}

const WRITE_CACHE = `const [path, suffix] = process.argv.slice(1);
  v8.setFlagsFromString('--no-lazy');
  const script = new vm.Script(fs.readFileSync(path, 'utf8'));
  v8.setFlagsFromString('--lazy');
  fs.writeFileSync(path + suffix, script.createCachedData());`;

/** As one script, since Node 20 can cache the compiled code of no module. */
async function bundleWithCache({ name, path, flags }: (typeof PROGRAMS)['cli']): Promise<string[]> {
  const script = path.replace(/js$/, 'cjs');
  await bundle({ entryPoints: ['scripts/launcher.ts'], outfile: path });
  const inputs = await bundle({
    entryPoints: [`src/${name}.ts`],
    outfile: script,
    format: 'cjs',
    // These load at nearly every start, so they are inlined too, and cached.
    external: EXTERNAL.filter((name) => name !== 'commander' && name !== 'croner'),
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'launcherUrl' },
    banner: { js: '(function (require, launcherUrl) {' },
    footer: { js: '})' },
  });
  const command = [...flags, '--eval', WRITE_CACHE, script, cacheSuffix()];
  await promisify(execFile)(process.execPath, command, { env: {} });
  return inputs;
}

function licenceOf(folder: string): string {
  const path = join(PACKAGE_ROOT, folder);
  const files = readdirSync(path).filter((name) => /^(licen[cs]e|notice)(\.md|\.txt)?$/i.test(name));
  if (files.length === 0) throw new Error(`${folder} has no licence file, so it cannot be inlined`);
  const texts = files.map((name) => readFileSync(join(path, name), 'utf8'));
  return [folder.replace(/.*node_modules\//, ''), ...texts].join('\n\n');
}

rmSync(CHUNKS, { recursive: true, force: true });
// Each program is bundled by itself. Sharing would load parts of zod that it never uses.
const inputs = await Promise.all([
  ...Object.values(PROGRAMS).map(bundleWithCache),
  bundleInChunks(['src/agent/main.ts'], ['./check-main.js']),
  bundleInChunks(['src/agent/check-main.ts']),
  bundleInChunks(LIBRARIES.map((name) => `src/${name}/index.ts`)),
]);
const inlined = new Set(
  inputs.flat().flatMap((path) => /.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path) ?? []),
);
writeFileSync(join(CHUNKS, 'LICENSES'), [...inlined].sort().map(licenceOf).join('\n'));
