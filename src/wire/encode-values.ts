import { PM_ERR, PcpError } from '../model/errors.js';
import { EVENT_FLAGS, type EventRecord } from '../model/events.js';
import { SEMANTICS_CODES, TYPE_CODES, type Descriptor, type ValueType } from '../model/metric.js';
import { fitsType, type Scalar } from '../model/values.js';
import type { ByteWriter } from './byte-writer.js';

/** A block's length has 24 bits. */
const MAX_BLOCK_BYTES = 2 ** 24 - 1;

/** Event records that are already in wire format, written only when the reply is, so none is lost on the way. */
export interface PackedEvents {
  /** Appends whole records, and returns how many. */
  writeRecords(out: ByteWriter): number;
}

/** For an event type, bytes stand for a whole encoded array. */
export type Value = Scalar | readonly EventRecord[] | PackedEvents;

type Data = Exclude<Value, number | bigint>;

export interface InstanceValue {
  readonly instance: number;
  readonly value: Value;
}

/** Values of 64 bits that are known to fit their type. A set may have 100,000, so they get no object each. */
export interface LongValues {
  readonly length: number;
  readonly instances: Int32Array;
  readonly numbers: readonly (number | bigint)[];
}

export type ValueList = readonly InstanceValue[] | LongValues;

export const isLongType = (type: ValueType): boolean => type === 'u64' || type === 'i64' || type === 'double';

export type ValueSet<Values extends ValueList = readonly InstanceValue[]> =
  | { readonly pmid: number; readonly type: ValueType; readonly values: Values }
  | { readonly pmid: number; readonly error: number };

/** A value that its metric cannot hold. */
export class UnfitValueError extends PcpError {
  constructor(
    readonly pmid: number,
    code: number,
    message: string,
  ) {
    super(code, message);
  }
}

interface Typed {
  readonly pmid: number;
  readonly type: ValueType;
}

export function writeDescriptor(out: ByteWriter, { pmid, type, indom, semantics, units }: Descriptor): void {
  out.word(pmid).word(TYPE_CODES[type]).word(indom).word(SEMANTICS_CODES[semantics]).word(units);
}

/**
 * Writes the set count, the sets and their value blocks. Blocks are located in words from `origin`: the
 * writer's offset of the PDU, or 8 bytes before an archive record. Throws a PcpError for a value that does not fit.
 */
export function writeValueSets(out: ByteWriter, sets: readonly ValueSet<ValueList>[], origin = 0): void {
  let bytes = 0;
  for (let index = 0; index < sets.length; index++) bytes += setBytes(sets[index] as ValueSet<ValueList>);
  let setAt = out.word(sets.length).claim(bytes);
  // Indexed loops, because V8 takes much longer to optimise an iterator.
  for (let index = 0; index < sets.length; index++) {
    const set = sets[index] as ValueSet<ValueList>;
    out.setWord(setAt, set.pmid);
    out.setWord(setAt + 4, 'error' in set ? set.error : set.values.length);
    const hasValues = 'values' in set && set.values.length > 0;
    setAt = hasValues ? writeValues(out, set, set.values, setAt + 8, origin) : setAt + 8;
  }
}

function setBytes(set: ValueSet<ValueList>): number {
  return 'values' in set && set.values.length > 0 ? 12 + 8 * set.values.length : 8;
}

/** Returns where the set ends. */
function writeValues(
  out: ByteWriter,
  metric: Typed,
  values: ValueList,
  formatAt: number,
  origin: number,
): number {
  const inline = metric.type === 'i32' || metric.type === 'u32';
  out.setWord(formatAt, inline ? 0 : 1);
  let at = formatAt + 4;
  if ('numbers' in values) return writeLongValues(out, metric.type, values, at, origin);
  for (let index = 0; index < values.length; index++) {
    const { instance, value } = values[index] as InstanceValue;
    out.setWord(at, instance);
    out.setWord(at + 4, inline ? Number(checked(metric, value)) : (out.length - origin) >>> 2);
    if (!inline) writeBlock(out, metric, value);
    at += 8;
  }
  return at;
}

function writeLongValues(
  out: ByteWriter,
  type: ValueType,
  { length, instances, numbers }: LongValues,
  at: number,
  origin: number,
): number {
  const head = (TYPE_CODES[type] << 24) | 12;
  let block = out.claim(12 * length);
  const { view } = out;
  for (let index = 0; index < length; index++, at += 8, block += 12) {
    view.setInt32(at, instances[index] as number);
    view.setInt32(at + 4, (block - origin) >>> 2);
    view.setInt32(block, head);
    if (type === 'double') view.setFloat64(block + 4, numbers[index] as number);
    else out.setLong(block + 4, numbers[index] as number | bigint);
  }
  return at;
}

function checked({ pmid, type }: Typed, value: Value): Value {
  if (fitsType(type, value)) return value;
  const shown = typeof value === 'number' || typeof value === 'bigint' ? value : `this ${typeof value}`;
  throw new UnfitValueError(pmid, PM_ERR.CONV, `${shown} does not fit type ${type}`);
}

function writeBlock(out: ByteWriter, metric: Typed, value: Value): void {
  checked(metric, value);
  if (typeof value === 'number' || typeof value === 'bigint') writeNumberBlock(out, metric.type, value);
  else writeDataBlock(out, metric, value);
}

/** Most values are numbers. Their size is known, so they take their room in one step. */
function writeNumberBlock(out: ByteWriter, type: ValueType, value: number | bigint): void {
  const isLong = type === 'u64' || type === 'i64';
  const length = isLong || type === 'double' ? 12 : 8;
  const start = out.claim(length);
  out.setWord(start, (TYPE_CODES[type] << 24) | length);
  if (isLong) out.setLong(start + 4, value);
  else if (type === 'double') out.view.setFloat64(start + 4, Number(value));
  else if (type === 'float') out.view.setFloat32(start + 4, Number(value));
  else out.setWord(start + 4, Number(value));
}

function writeDataBlock(out: ByteWriter, { pmid, type }: Typed, value: Data): void {
  const start = out.claim(4);
  writeData(out, type, value);
  const length = out.length - start;
  if (length > MAX_BLOCK_BYTES)
    throw new UnfitValueError(pmid, PM_ERR.TOOBIG, `a value of ${length} bytes is over 16 MiB`);
  out.setWord(start, (TYPE_CODES[type] << 24) | length);
  out.align();
}

function writeData(out: ByteWriter, type: ValueType, value: Data): void {
  if (typeof value === 'string') out.text(value);
  else if (value instanceof Uint8Array) out.bytes(value);
  else if ('writeRecords' in value) out.setWord(out.claim(4), value.writeRecords(out));
  else {
    out.word(value.length);
    for (const record of value) writeEventRecord(out, record, type === 'highres_event');
  }
  if (type === 'string') out.zeros(1);
}

export function writeEventRecord(out: ByteWriter, record: EventRecord, highResolution = false): void {
  const { sec, nsec } = record.stamp;
  if (highResolution) out.long(sec).long(nsec);
  else out.word(sec).word(Math.floor(nsec / 1000));
  if ('missed' in record) {
    out.word(EVENT_FLAGS.missed).word(record.missed);
    return;
  }
  out.word(record.flags).word(record.parameters.length);
  for (const parameter of record.parameters) writeBlock(out.word(parameter.pmid), parameter, parameter.value);
}
