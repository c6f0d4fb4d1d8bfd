import { NO_INSTANCE } from '../model/ids.js';
import type { Instance } from '../model/metric.js';
import {
  entryBytes,
  EXTRA_AT,
  HEADER,
  HEADER_BYTES,
  INSTANCE,
  LITTLE_ENDIAN,
  MAGIC,
  MMV_TYPES,
  nameBytes,
  SECTIONS,
  TEXT_RING,
  TOC_BYTES,
  type Described,
  type FileSpec,
  type IndomSpec,
  type MetricSpec,
  type Section,
} from './format.js';
import { labelEntries, labelJson, type LabelEntry } from './labels.js';
import { layOut, type Layout } from './layout.js';

/** Where one value lies. */
export interface Slot {
  readonly at: number;
  /** The first of a text value's string entries. */
  readonly textAt: number;
}

/** Where the parts of an instance domain that change lie. */
export interface IndomPlace {
  readonly countAt: number;
  /** The entries that the agent lists, and those that values point to. They differ only if the domain has room. */
  readonly listAt: number;
  readonly ownersAt: number;
  /** The first of its instances' names, which are consecutive strings from format 2 on. */
  readonly namesAt: number;
}

export interface Image {
  /** The whole file, but for its generation and pid. */
  readonly bytes: Buffer;
  /** By item, in the order of the instances. */
  readonly slots: ReadonlyMap<number, readonly Slot[]>;
  /** By serial. */
  readonly indoms: ReadonlyMap<number, IndomPlace>;
  /** The entries that keep room for later labels. */
  readonly spareLabels: readonly number[];
}

export function encodeFile(file: FileSpec): Image {
  const encoder = new Encoder(layOut(file));
  encoder.header(file);
  const indoms = new Map(file.indoms.map((indom) => [indom.serial, encoder.indom(indom)]));
  const slots = new Map(
    file.metrics.map((metric) => [metric.item, encoder.metric(metric, indoms.get(metric.serial)?.instances)]),
  );
  const labels = labelEntries(file).map((label) => encoder.label(label));
  const spareLabels = labels.slice(labels.length - (file.labelRoom ?? 0));
  return { bytes: encoder.bytes, slots, indoms, spareLabels };
}

class Encoder {
  readonly bytes: Buffer;
  private readonly view: DataView;
  private readonly sizes: Record<Section, number>;
  private readonly next: Record<Section, number>;

  constructor(private readonly layout: Layout) {
    this.view = new DataView(new ArrayBuffer(layout.size));
    this.bytes = Buffer.from(this.view.buffer);
    this.sizes = entryBytes(layout.version);
    this.next = { ...layout.starts };
  }

  header({ flags, cluster }: FileSpec): void {
    const { version, sections, starts } = this.layout;
    this.bytes.write(MAGIC);
    this.words(HEADER.version, version);
    this.words(HEADER.sections, sections.length);
    this.words(HEADER.flags, flags);
    this.words(HEADER.cluster, cluster);
    sections.forEach(({ section, count }, index) => {
      const at = HEADER_BYTES + index * TOC_BYTES;
      this.words(at, SECTIONS[section], count);
      this.offsets(at + 8, starts[section]);
    });
  }

  indom(indom: IndomSpec): IndomPlace & { instances: number[] } {
    const at = this.take('indoms');
    const listAt = this.next.instances;
    this.words(at, indom.serial, indom.instances.length);
    this.offsets(at + 8, listAt);
    this.help(at + 16, indom);
    const namesAt = this.next.strings;
    const vacant = Array<Instance>(indom.room ?? 0).fill({ id: NO_INSTANCE, name: '' });
    const listed = [...indom.instances, ...vacant].map(({ id, name }) => {
      const instanceAt = this.take('instances');
      this.offsets(instanceAt, at);
      this.words(instanceAt + INSTANCE.id, id);
      this.name(instanceAt + INSTANCE.name, name);
      return instanceAt;
    });
    const ownersAt = indom.room ? this.take('instances', listed.length) : listAt;
    if (indom.room) this.bytes.copy(this.bytes, ownersAt, listAt, ownersAt);
    const instances = listed.map((instanceAt) => instanceAt - listAt + ownersAt);
    return { countAt: at + 4, listAt, ownersAt, namesAt, instances };
  }

  metric(metric: MetricSpec, instances: readonly number[] = [0]): Slot[] {
    const { name, item, type, semantics, units, serial } = metric;
    const metricAt = this.take('metrics');
    const fieldsAt = metricAt + nameBytes(this.layout.version);
    this.name(metricAt, name);
    this.words(fieldsAt, item, MMV_TYPES[type], semantics, units, serial);
    this.help(fieldsAt + 24, metric);
    return instances.map((instanceAt, index) => {
      const at = this.take('values');
      const textAt = type === 'string' ? this.take('strings', TEXT_RING) : 0;
      if (metric.startsEmpty) this.words(at, -1, -1);
      if (metric.initial) this.view.setFloat64(at, metric.initial[index]!, LITTLE_ENDIAN);
      this.offsets(at + EXTRA_AT, textAt, metricAt, instanceAt);
      return { at, textAt };
    });
  }

  label(label: LabelEntry): number {
    const at = this.take('labels');
    this.words(at, label.level, label.identity, label.instance);
    this.bytes.write(labelJson(label.name, label.value), at + 12);
    return at;
  }

  private take(section: Section, count = 1): number {
    const at = this.next[section];
    this.next[section] += count * this.sizes[section];
    return at;
  }

  private string(text: string | undefined): number {
    if (text === undefined) return 0;
    const at = this.take('strings');
    this.bytes.write(text, at);
    return at;
  }

  private name(at: number, name: string): void {
    if (this.layout.version === 1) this.bytes.write(name, at);
    else this.offsets(at, this.string(name));
  }

  private help(at: number, { help, description }: Described): void {
    this.offsets(at, this.string(help), this.string(description));
  }

  private words(at: number, ...words: number[]): void {
    words.forEach((word, index) => this.view.setInt32(at + index * 4, word, LITTLE_ENDIAN));
  }

  private offsets(at: number, ...offsets: number[]): void {
    offsets.forEach((offset, index) => this.view.setBigUint64(at + index * 8, BigInt(offset), LITTLE_ENDIAN));
  }
}
