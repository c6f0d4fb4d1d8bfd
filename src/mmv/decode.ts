import type { Instance } from '../model/metric.js';
import {
  entryBytes,
  HEADER,
  HEADER_BYTES,
  INLINE_NAME_BYTES,
  INSTANCE,
  LITTLE_ENDIAN,
  MAGIC,
  nameBytes,
  readText,
  SECTIONS,
  STRING_BYTES,
  TOC_BYTES,
  type Section,
} from './format.js';

/** The names and ids that a file takes for itself. */
export interface Claims {
  readonly name: string;
  readonly cluster: number;
  readonly flags: number;
  readonly pid: number;
  readonly metrics: readonly ClaimedMetric[];
  readonly indoms: readonly { readonly serial: number; readonly instances: readonly Instance[] }[];
}

export interface ClaimedMetric {
  readonly name: string;
  readonly item: number;
  readonly type: number;
  readonly serial: number;
}

/** Reads anyone's file. One that is damaged, or no MMV file at all, claims nothing. */
export function decodeClaims(name: string, bytes: Buffer): Claims | undefined {
  if (bytes.toString('latin1', 0, MAGIC.length) !== MAGIC) return undefined;
  try {
    return new Decoder(bytes).claims(name);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

class Decoder {
  private readonly view: DataView;
  private readonly version: number;
  /** Entries do not overlap in a sound file, so all of them together fit in its size. */
  private unread: number;

  constructor(private readonly bytes: Buffer) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.version = this.word(HEADER.version);
    this.unread = bytes.length;
    if (this.version < 1 || this.version > 3) throw new RangeError('unknown format');
  }

  claims(name: string): Claims {
    return {
      name,
      cluster: this.word(HEADER.cluster),
      flags: this.word(HEADER.flags),
      pid: this.word(HEADER.pid),
      metrics: this.section('metrics').map((at) => {
        const fieldsAt = at + nameBytes(this.version);
        return {
          name: this.name(at),
          item: this.word(fieldsAt),
          type: this.word(fieldsAt + 4),
          serial: Math.max(0, this.word(fieldsAt + 16)),
        };
      }),
      indoms: this.section('indoms').map((at) => ({
        serial: this.word(at),
        instances: this.list(at, 'instances').map((instanceAt) => ({
          id: this.word(instanceAt + INSTANCE.id),
          name: this.name(instanceAt + INSTANCE.name),
        })),
      })),
    };
  }

  private section(section: Section): number[] {
    for (let index = 0; index < this.word(HEADER.sections); index++) {
      const at = HEADER_BYTES + index * TOC_BYTES;
      if (this.word(at) === SECTIONS[section]) return this.list(at, section);
    }
    return [];
  }

  /** Both a line of the contents and an instance domain give a count at 4 and an offset at 8. */
  private list(at: number, section: Section): number[] {
    const count = this.word(at + 4) >>> 0;
    const size = entryBytes(this.version)[section];
    this.unread -= count * size;
    if (this.unread < 0) throw new RangeError('more entries than bytes');
    const first = this.offset(at + 8);
    return Array.from({ length: count }, (_, index) => first + index * size);
  }

  private name(at: number): string {
    return this.version === 1
      ? readText(this.bytes, at, INLINE_NAME_BYTES)
      : readText(this.bytes, this.offset(at), STRING_BYTES);
  }

  private word(at: number): number {
    return this.view.getInt32(at, LITTLE_ENDIAN);
  }

  private offset(at: number): number {
    return Number(this.view.getBigUint64(at, LITTLE_ENDIAN));
  }
}
