import { writeFileSync } from 'node:fs';
import { encodeFrame } from './frames.js';
import { HEARTBEAT_MS, MAX_REPORT_BYTES, type Report } from './protocol.js';

const STDOUT = 1;
/** The agent would only refuse it again and again. A crash leads to the record that is to blame. */
export const TOO_LARGE = 'a commit is too large';

let heartbeat: NodeJS.Timeout | undefined;

/** It blocks while the agent is behind. From the first on, a heartbeat fills any silence. */
export function sendReport(report: Report, attached?: readonly Buffer[]): void {
  const parts = encodeFrame(report, attached);
  if (parts.reduce((size, { length }) => size + length, 0) > MAX_REPORT_BYTES) throw new Error(TOO_LARGE);
  for (const part of parts) writeFileSync(STDOUT, part);
  heartbeat = heartbeat?.refresh() ?? setTimeout(() => sendReport({ type: 'alive' }), HEARTBEAT_MS);
}
