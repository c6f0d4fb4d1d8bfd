// Usage: paced-lines.js BURSTS LINES GAP_US. Prints that many bursts of 78-byte lines, that far apart, then lingers.
import { writeSync } from 'node:fs';

const [bursts, lines, gapUs] = process.argv.slice(2).map(Number);
const burst = Buffer.from(`${'x'.repeat(77)}\n`.repeat(lines));
const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

for (let sent = 0; sent < bursts; sent++) {
  for (let at = 0; at < burst.length;) at += writeSync(1, burst, at);
  sleep(gapUs / 1000);
}
// The stock agent drops what it holds when a command exits.
sleep(300);
