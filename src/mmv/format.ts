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
}

export interface IndomSpec extends Described {
  readonly serial: number;
  readonly instances: readonly (Instance & { readonly labels?: Labels })[];
  /** How many of them exist at first. The rest have no name yet, and keep room for later ones. */
  readonly named: number;
}

/** Everything that a file declares. */
export interface FileSpec {
  readonly name: string;
  readonly cluster: number;
  readonly flags: number;
  readonly labels?: Labels;
  readonly metrics: readonly MetricSpec[];
  readonly indoms: readonly IndomSpec[];
}

/** The name under which the agent exports a metric, less the leading `mmv.`. */
export function exportedName(file: Pick<FileSpec, 'name' | 'flags'>, metric: string): string {
  return file.flags & FLAGS.noPrefix ? metric : `${file.name}.${metric}`;
}

export function indomOf(file: FileSpec, { serial }: MetricSpec): IndomSpec | undefined {
  return file.indoms.find((indom) => indom.serial === serial);
}

export function valueCount(file: FileSpec, metric: MetricSpec): number {
  return indomOf(file, metric)?.instances.length ?? 1;
}

/** The text in a field of at most `size` bytes. */
export function readText(bytes: Buffer, at: number, size: number): string {
  const field = bytes.subarray(at, at + size);
  const end = field.indexOf(0);
  return field.toString('utf8', 0, end < 0 ? size : end);
}
