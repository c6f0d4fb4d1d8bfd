// Usage: paced-lines.js BURSTS LINES GAP_US. Prints that many bursts of 78-byte lines, that far apart, then lingers.
import { writeSync } from 'node:fs';

const [bursts, lines, gapUs] = process.argv.slice(2).map(Number);
const burst = Buffer.from(`${'x'.repeat(77)}\n`.repeat(lines));
const sleep = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** The stock agent's pipe does not block, so a full one must be waited for here. */
function write(from) {
  try {
    return writeSync(1, burst, from);
  } catch (error) {
    if (error.code !== 'EAGAIN') throw error;
    sleep(0.1);
    return 0;
  }
}

for (let sent = 0; sent < bursts; sent++) {
  for (let at = 0; at < burst.length;) at += write(at);
  sleep(gapUs / 1000);
}
// The stock agent drops what it holds when a command exits.
sleep(300);
