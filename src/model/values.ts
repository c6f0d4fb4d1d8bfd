import type { ValueType } from './metric.js';

export type Scalar = number | bigint | string | Uint8Array;

const INTEGER_RANGES: Partial<Record<ValueType, readonly [min: number, end: number]>> = {
  i32: [-(2 ** 31), 2 ** 31],
  u32: [0, 2 ** 32],
  i64: [-(2 ** 63), 2 ** 63],
  u64: [0, 2 ** 64],
};

/** Whether a metric of this type can hold the value: an integer exactly, a float without overflow. Event arrays are checked as they are encoded. */
export function fitsType(type: ValueType, value: unknown): boolean {
  const range = INTEGER_RANGES[type];
  if (range) {
    const whole = typeof value === 'bigint' || (typeof value === 'number' && Number.isInteger(value));
    return whole && value >= range[0] && value < range[1];
  }
  switch (type) {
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
