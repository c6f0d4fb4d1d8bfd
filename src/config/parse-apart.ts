import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { PACKAGE_ROOT } from '../os/package-info.js';
import type { FileContents } from './configuration.js';
import type { SourceFile } from './scan.js';

const READER = join(PACKAGE_ROOT, 'dist/config/parse-apart-main.js');
const DEADLINE_MS = 60_000;

/** Parses in a short-lived process, so that the agent spends neither its loop nor its memory on it. */
export async function parseApart(files: readonly SourceFile[]): Promise<FileContents[]> {
  const options = { encoding: 'buffer', maxBuffer: Infinity, timeout: DEADLINE_MS } as const;
  const reading = promisify(execFile)(process.execPath, [READER], options);
  // If the reader dies early, its exit says more than the broken pipe does.
  reading.child.stdin?.on('error', () => {}).end(serialize(files));
  return deserialize((await reading).stdout) as FileContents[];
}
