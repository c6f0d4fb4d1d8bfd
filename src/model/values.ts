import type { ValueType } from './metric.js';

export type Scalar = number | bigint | string | Uint8Array;

/** Whether a metric of this type can hold the value: an integer exactly, a float without overflow. Event arrays are checked as they are encoded. */
export function fitsType(type: ValueType, value: unknown): boolean {
  switch (type) {
    case 'u64':
      return isWholeWithin(value, 0, 2 ** 64);
    case 'i64':
      return isWholeWithin(value, -(2 ** 63), 2 ** 63);
    case 'u32':
      return isWholeWithin(value, 0, 2 ** 32);
    case 'i32':
      return isWholeWithin(value, -(2 ** 31), 2 ** 31);
    case 'float':
      return typeof value === 'number' && Number.isFinite(Math.fround(value)) === Number.isFinite(value);
    case 'double':
      return typeof value === 'number';
    case 'string':
      return typeof value === 'string'
        ? !value.includes('\0')
        : value instanceof Uint8Array && !value.includes(0);
    case 'bytes':
      return value instanceof Uint8Array;
    default:
      return typeof value === 'object' && value !== null;
  }
}

function isWholeWithin(value: unknown, min: number, end: number): boolean {
  if (typeof value === 'number') return Math.floor(value) === value && value >= min && value < end;
  return typeof value === 'bigint' && value >= min && value < end;
}
