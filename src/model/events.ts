import type { ValueType } from './metric.js';
import type { Stamp } from './stamp.js';
import type { Scalar } from './values.js';

export const EVENT_FLAGS = { point: 1, start: 2, end: 4, id: 8, parent: 16, missed: 0x80000000 } as const;

export interface EventParameter {
  readonly pmid: number;
  readonly type: ValueType;
  readonly value: Scalar;
}

export type EventRecord =
  | { readonly stamp: Stamp; readonly flags: number; readonly parameters: readonly EventParameter[] }
  | { readonly stamp: Stamp; readonly missed: number };
