import { inspect } from 'node:util';
import { PM_ERR, PcpError } from '../model/errors.js';
import { stampFromMs, stampToMs, type Stamp } from '../model/stamp.js';
import type { Version } from './records.js';
import { EINVAL } from './refusal.js';
import type { Time } from './types.js';

/** Where signed 32-bit seconds end, in January 2038. */
export const END_OF_32_BITS = 2 ** 31;
const YEAR_10000 = Date.UTC(10_000, 0) / 1000;

export function showStamp(stamp: Stamp): string {
  const fraction = stamp.nsec === 0 ? '' : `.${String(stamp.nsec).padStart(9, '0').replace(/0+$/, '')}`;
  return `${new Date(stampToMs({ sec: stamp.sec, nsec: 0 })).toISOString().slice(0, 19)}${fraction}Z`;
}

export function checkStamp({ sec, nsec }: Stamp): void {
  const whole = Number.isInteger(sec) && Number.isInteger(nsec);
  if (whole && sec >= 0 && sec < YEAR_10000 && nsec >= 0 && nsec < 1e9) return;
  throw new PcpError(
    EINVAL,
    `{ sec: ${sec}, nsec: ${nsec} } is not a time from 1970 to 9999 in whole numbers`,
  );
}

export function stampOf(time: Time): Stamp {
  // Read as milliseconds, today's seconds would silently land in January 1970.
  if (typeof time === 'number' && time >= 1e9 && time < 1e10) {
    throw new PcpError(EINVAL, `the time ${time} looks like seconds, but a number counts milliseconds`);
  }
  const ms = time instanceof Date ? time.getTime() : time;
  if (typeof ms === 'number' && Number.isFinite(ms)) return stampFromMs(ms);
  if (typeof ms === 'object' && ms !== null) return ms;
  throw new PcpError(EINVAL, `${inspect(time)} is not a time: give a Date, milliseconds or { sec, nsec }`);
}

/** A time as this version will hold it. */
export function archiveStamp(time: Time, version: Version): Stamp {
  const stamp = stampOf(time);
  checkStamp(stamp);
  const { sec, nsec } = stamp;
  if (version === 3) return { sec, nsec };
  if (sec < END_OF_32_BITS) return { sec, nsec: nsec - (nsec % 1000) };
  const message = `a version 2 archive ends in January 2038, so ${showStamp(stamp)} needs version 3`;
  throw new PcpError(PM_ERR.TOOBIG, message);
}
