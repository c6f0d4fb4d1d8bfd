import { EVENT_FLAGS, type EventParameter, type EventRecord } from '../model/events.js';
import { SEMANTICS_CODES, TYPE_CODES, nameOfCode, type Descriptor, type ValueType } from '../model/metric.js';
import type { Scalar } from '../model/values.js';
import { ByteReader, MalformedError } from './byte-reader.js';

interface Block {
  readonly type: ValueType;
  readonly data: Buffer;
}

/** A value as it travels: a bare word, whose sign only the descriptor knows, or a typed block. */
export type RawValue = number | Block;

export interface RawValueSet {
  readonly pmid: number;
  /** A PCP error code in place of values. */
  readonly error?: number;
  readonly values: readonly { readonly instance: number; readonly value: RawValue }[];
}

function known<Name extends string>(what: string, table: Readonly<Record<Name, number>>, code: number): Name {
  const name = nameOfCode(table, code);
  if (name === undefined) throw new MalformedError(`unknown ${what} ${code}`);
  return name;
}

export function readDescriptor(reader: ByteReader): Descriptor {
  return {
    pmid: reader.word(),
    type: known('type', TYPE_CODES, reader.word()),
    indom: reader.word(),
    semantics: known('semantics', SEMANTICS_CODES, reader.word()),
    units: reader.word() >>> 0,
  };
}

/** The inverse of `writeValueSets`. Blocks are views of the reader's buffer. */
export function readValueSets(reader: ByteReader, origin = 0): RawValueSet[] {
  return reader.list(reader.word(), () => {
    const pmid = reader.word();
    const count = reader.word();
    if (count < 0) return { pmid, error: count, values: [] };
    const inline = count === 0 || reader.word() === 0;
    const values = reader.list(count, () => {
      const instance = reader.word();
      const word = reader.word();
      return { instance, value: inline ? word : readBlock(new ByteReader(reader.buffer, origin + word * 4)) };
    });
    return { pmid, values };
  });
}

function readBlock(reader: ByteReader): Block {
  const header = reader.word();
  const data = reader.bytes((header & 0xffffff) - 4);
  reader.skipPadding(data.length);
  return { type: known('type', TYPE_CODES, header >>> 24), data };
}

/** Strings come back as UTF-8 text; bytes and event arrays as they are. */
export function decodeValue(type: ValueType, raw: RawValue): Scalar {
  if (typeof raw === 'number' && (type === 'i32' || type === 'u32')) return type === 'u32' ? raw >>> 0 : raw;
  if (typeof raw === 'number' || raw.type !== type)
    throw new MalformedError(`the value is not of type ${type}`);
  const value = decodeBlock(raw);
  return type === 'string' ? value.toString() : value;
}

/** A string as it was sent, which need not be UTF-8. */
export function decodeStringBytes(raw: RawValue): Buffer {
  if (typeof raw === 'number' || raw.type !== 'string') throw new MalformedError('the value is not a string');
  return withoutNul(raw.data);
}

function withoutNul(data: Buffer): Buffer {
  return data.at(-1) === 0 ? data.subarray(0, -1) : data;
}

const NUMBER_READERS: Partial<Record<ValueType, [bytes: number, read: (data: Buffer) => number | bigint]>> = {
  i32: [4, (data) => data.readInt32BE()],
  u32: [4, (data) => data.readUInt32BE()],
  i64: [8, (data) => data.readBigInt64BE()],
  u64: [8, (data) => data.readBigUInt64BE()],
  float: [4, (data) => data.readFloatBE()],
  double: [8, (data) => data.readDoubleBE()],
};

function decodeBlock({ type, data }: Block): number | bigint | Buffer {
  if (type === 'string') return withoutNul(data);
  const number = NUMBER_READERS[type];
  if (!number) return data;
  const [bytes, read] = number;
  if (data.length !== bytes) throw new MalformedError(`a value of type ${type} has ${data.length} bytes`);
  return read(data);
}

/** Decodes the data of an `event` value. String parameters stay bytes, since a line need not be UTF-8. */
export function decodeEvents(array: Buffer): EventRecord[] {
  const reader = new ByteReader(array);
  const readParameter = (): EventParameter => {
    const pmid = reader.word();
    const block = readBlock(reader);
    return { pmid, type: block.type, value: decodeBlock(block) };
  };
  return reader.list(reader.word(), () => {
    const stamp = { sec: reader.word() >>> 0, nsec: reader.word() * 1000 };
    const flags = reader.word() >>> 0;
    const count = reader.word();
    if (flags & EVENT_FLAGS.missed) return { stamp, missed: count };
    return { stamp, flags, parameters: reader.list(count, readParameter) };
  });
}
