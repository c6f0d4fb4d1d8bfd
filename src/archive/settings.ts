import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { FIELD_BYTES, type Identity } from './records.js';
import type { ArchiveOptions } from './types.js';

/** Version 2's offsets and every record's length are signed 32-bit words. */
export const MAX_FILE_BYTES = 2 ** 31 - 1;

export interface Settings extends Identity {
  readonly base: string;
  readonly mode: number;
  readonly volumeBytes: number;
}

/** Fills in the defaults. Throws a RangeError for a bad option. */
export function resolveSettings(base: string, options: ArchiveOptions): Settings {
  const { version = 3, host = hostname(), mode = 0o644, volumeBytes = 2 ** 30 } = options;
  if (base === '' || base.endsWith('/')) throw new RangeError(`"${base}" needs a base name, as in out/web`);
  if (version !== 2 && version !== 3) throw new RangeError(`version must be 2 or 3, not ${String(version)}`);
  if (!(volumeBytes >= 1 && volumeBytes <= MAX_FILE_BYTES)) {
    throw new RangeError(`volumeBytes must be from 1 to ${MAX_FILE_BYTES}, not ${volumeBytes}`);
  }
  const timezone = tzValue(properCase(options.timezone ?? hostTimezone()));
  checkField('host', host, FIELD_BYTES[version].host);
  checkField('timezone', timezone, FIELD_BYTES[version].timezone);
  return { base: resolve(base), version, host, timezone, mode, volumeBytes };
}

function hostTimezone(): string {
  return process.env.TZ || new Intl.DateTimeFormat().resolvedOptions().timeZone || 'UTC';
}

/** JavaScript takes `europe/paris`, which the C library would silently read as UTC. */
function properCase(timezone: string): string {
  if (!timezone.includes('/')) return timezone;
  const wanted = timezone.toLowerCase();
  return Intl.supportedValuesOf('timeZone').find((name) => name.toLowerCase() === wanted) ?? timezone;
}

/** `$TZ` counts hours westward, and PCP 7 refuses its `<+0530>` form of name. */
function tzValue(timezone: string): string {
  const [, sign, hours, minutes = '00'] = /^([+-])(\d\d)(?::?(\d\d))?$/.exec(timezone) ?? [];
  return sign ? `UTC${sign === '+' ? '-' : '+'}${hours}:${minutes}` : timezone.replace(/<[^>]*>/g, 'LOC');
}

function checkField(name: string, text: string, fieldBytes: number): void {
  if (text !== '' && !text.includes('\0') && Buffer.byteLength(text) < fieldBytes) return;
  throw new RangeError(`${name} must be 1 to ${fieldBytes - 1} bytes with no NUL, not "${text}"`);
}
