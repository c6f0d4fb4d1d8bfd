import { execFileSync } from 'node:child_process';

// Newer versions of Node reserve 512 MiB for code that they never touch, and that counts towards the limit.
const status = execFileSync(process.execPath, ['-p', 'fs.readFileSync("/proc/self/status", "utf8")']);
const bareKiB = Number(/VmData:\s*(\d+)/.exec(status.toString())[1]);

/** A limit on data: 448 MiB more than bare Node takes. */
export const CAP_KIB = bareKiB + 448 * 1024;
