import { appendFileSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

/** Packs a file into `PATH.gz` and gives that the file's time, as logrotate does. The file stays. */
export function gzipBeside(path) {
  appendFileSync(`${path}.gz`, gzipSync(readFileSync(path)));
  // The middle of the same millisecond, so that no rounding makes the packed file the newer one.
  utimesSync(`${path}.gz`, 0, Math.floor(statSync(path).mtimeMs) / 1000 + 0.0005);
}
