// Rewrites the programs as a few large files. Loading the YAML libraries and our own modules one by one takes
// longer than most of what the command line then does, and leaves the agent larger.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { PACKAGE_ROOT } from '../src/os/package-info.js';

const INLINED = ['yaml', 'zod'];
// As deep as the folders that tsc writes, so that `PACKAGE_ROOT` holds here too.
const CHUNKS = join(PACKAGE_ROOT, 'dist/chunks');

const read = (path: string): string => readFileSync(join(PACKAGE_ROOT, path), 'utf8');
const { dependencies } = JSON.parse(read('package.json')) as { dependencies: Record<string, string> };

rmSync(CHUNKS, { recursive: true, force: true });
await build({
  absWorkingDir: PACKAGE_ROOT,
  entryPoints: ['src/**/*main.ts'],
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  target: 'node20',
  // For Node, yaml offers only CommonJS, which cannot be trimmed.
  platform: 'neutral',
  external: ['node:*', ...Object.keys(dependencies).filter((name) => !INLINED.includes(name))],
});
const licences = INLINED.map((name) => `${name}\n\n${read(`node_modules/${name}/LICENSE`)}`);
writeFileSync(join(CHUNKS, 'LICENSES'), licences.join('\n'));
