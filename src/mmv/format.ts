import { endianness } from 'node:os';
import type { Labels } from '../model/labels.js';
import { TYPE_CODES, type Instance } from '../model/metric.js';

export const MAGIC = 'MMV\0';
/** The file is in the host's byte order. */
export const LITTLE_ENDIAN = endianness() === 'LE';

export const FLAGS = { noPrefix: 1, process: 2, sentinel: 4 } as const;
export const SECTIONS = { indoms: 1, instances: 2, metrics: 3, values: 4, strings: 5, labels: 6 } as const;
export type Section = keyof typeof SECTIONS;

const { i32, u32, i64, u64, float, double, string } = TYPE_CODES;
/** PCP's own codes, and two that only MMV has. */
export const MMV_TYPES = { unsupported: -1, i32, u32, i64, u64, float, double, string, elapsed: 9 } as const;
export type MmvType = keyof typeof MMV_TYPES;
export type NumberType = Exclude<MmvType, 'unsupported' | 'string' | 'elapsed'>;

/** Where the header's fields lie. The generation is there twice, and the agent skips a file while they differ. */
export const HEADER = { version: 4, generations: 8, sections: 24, flags: 28, pid: 32, cluster: 36 } as const;
export const HEADER_BYTES = 40;
export const TOC_BYTES = 16;
export const STRING_BYTES = 256;
/** A value's second word: the start of an open interval, or where its text lies. */
export const EXTRA_AT = 8;
export const INLINE_NAME_BYTES = 64;
export const LABEL_JSON_BYTES = 244;
/** String entries that each text value writes to in turn; see `TextCell`. */
export const TEXT_RING = 16;
/** Where an instance's entry has its id, and its name. */
export const INSTANCE = { id: 12, name: 16 } as const;

export const MAX_METRICS = 1023;
export const MAX_LABELS = 255;
/** The agent's time to fetch grows with the square of this, and pmcd serves nobody meanwhile. */
export const MAX_VALUES = 50_000;

/** Format 1 holds a name in its entry; later ones point to a string. */
export const nameBytes = (version: number): number => (version === 1 ? INLINE_NAME_BYTES : 8);

export function entryBytes(version: number): Record<Section, number> {
  return {
    indoms: 32,
    instances: 16 + nameBytes(version),
    metrics: nameBytes(version) + 40,
    values: 32,
    strings: STRING_BYTES,
    labels: 12 + LABEL_JSON_BYTES,
  };
}

export interface Described {
  /** One line. */
  readonly help?: string;
  /** The longer help text. */
  readonly description?: string;
  readonly labels?: Labels;
}

export interface MetricSpec extends Described {
  readonly name: string;
  readonly item: number;
  readonly type: MmvType;
  readonly semantics: number;
  readonly units: number;
  /** Of its instance domain; 0 for a metric with one value. */
  readonly serial: number;
  /** Whether its values start as the sentinel. */
  readonly startsEmpty?: boolean;
  /** What the values of a `double` start as, if not 0. */
  readonly initial?: readonly number[];
}

export interface IndomSpec extends Described {
  readonly serial: number;
  readonly instances: readonly (Instance & { readonly labels?: Labels })[];
  /** For how many more there is room. */
  readonly room?: number;
}

/** Everything that a file declares. */
export interface FileSpec {
  readonly name: string;
  readonly cluster: number;
  readonly flags: number;
  readonly labels?: Labels;
  readonly metrics: readonly MetricSpec[];
  readonly indoms: readonly IndomSpec[];
  /** For how many labels of later instances there is room. */
  readonly labelRoom?: number;
}

/** The name under which the agent exports a metric, less the leading `mmv.`. */
export function exportedName(file: Pick<FileSpec, 'name' | 'flags'>, metric: string): string {
  return file.flags & FLAGS.noPrefix ? metric : `${file.name}.${metric}`;
}

export function indomOf(file: FileSpec, { serial }: MetricSpec): IndomSpec | undefined {
  return file.indoms.find((indom) => indom.serial === serial);
}

export function valueCount(file: FileSpec, metric: MetricSpec): number {
  const indom = indomOf(file, metric);
  return indom ? indom.instances.length + (indom.room ?? 0) : 1;
}

/** The text in a field of at most `size` bytes. */
export function readText(bytes: Buffer, at: number, size: number): string {
  const field = bytes.subarray(at, at + size);
  const end = field.indexOf(0);
  return field.toString('utf8', 0, end < 0 ? size : end);
}

/** The whole characters that fit in a field of `size` bytes. */
export function cutText(text: string, size: number): string {
  const field = Buffer.alloc(size - 1);
  return field.toString('utf8', 0, field.write(text));
}
