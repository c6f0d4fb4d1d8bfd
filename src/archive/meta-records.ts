import { NO_INSTANCE } from '../model/ids.js';
import { LABEL_LEVELS, type LabelLevel, type Labels } from '../model/labels.js';
import type { Descriptor, Instance } from '../model/metric.js';
import type { Stamp } from '../model/stamp.js';
import type { ByteWriter } from '../wire/byte-writer.js';
import { writeDescriptor } from '../wire/encode-values.js';
import { encodeLabels, type EncodedLabels } from '../wire/labels.js';
import { TEXT_FLAGS } from '../wire/messages.js';
import { writeFramed, writeStamp, type Version } from './records.js';
import type { Description } from './types.js';

interface EncodedLabelSet {
  readonly instance: number;
  readonly labels: EncodedLabels;
}

/** What `.meta` holds. Instances and labels apply from the stamp that they are written with. */
export type MetaRecord =
  | { readonly kind: 'descriptor'; readonly descriptor: Descriptor; readonly names: readonly string[] }
  | { readonly kind: 'help'; readonly flags: number; readonly id: number; readonly text: string }
  | { readonly kind: 'instances'; readonly indom: number; readonly instances: readonly Instance[] }
  | {
      readonly kind: 'labels';
      readonly level: LabelLevel;
      readonly id: number;
      readonly sets: readonly EncodedLabelSet[];
    };

const TAGS = {
  2: { descriptor: 1, instances: 2, labels: 3, help: 4 },
  3: { descriptor: 1, instances: 5, labels: 7, help: 4 },
} as const;

/** Throws a RangeError for labels that PCP cannot hold. */
export function labelRecords(level: LabelLevel, id: number, labels: Labels = {}): MetaRecord[] {
  const set = { instance: NO_INSTANCE, labels: encodeLabels(labels, level) };
  return set.labels.count > 0 ? [{ kind: 'labels', level, id, sets: [set] }] : [];
}

export function descriptionRecords(
  of: 'metric' | 'indom',
  id: number,
  description: Description,
): MetaRecord[] {
  const helpRecords = (length: number, text = ''): MetaRecord[] => {
    if (text.includes('\0')) throw new RangeError('help text cannot hold a NUL');
    return text ? [{ kind: 'help', flags: length | TEXT_FLAGS[of], id, text }] : [];
  };
  return [
    ...helpRecords(TEXT_FLAGS.oneLine, description.help),
    ...helpRecords(TEXT_FLAGS.long, description.longHelp),
    ...labelRecords(of === 'metric' ? 'item' : 'indom', id, description.labels),
  ];
}

/** Nothing in these records is padded. */
export function writeMetaRecord(out: ByteWriter, version: Version, stamp: Stamp, record: MetaRecord): void {
  writeFramed(out, () => {
    out.word(TAGS[version][record.kind]);
    switch (record.kind) {
      case 'descriptor':
        writeDescriptor(out, record.descriptor);
        return writeNames(out, record.names);
      case 'help':
        out.word(record.flags).word(record.id).text(record.text).zeros(1);
        return;
      case 'instances':
        return writeInstances(writeStamp(out, version, stamp).word(record.indom), record.instances);
      case 'labels':
        writeStamp(out, version, stamp).word(LABEL_LEVELS[record.level]).word(record.id);
        return writeLabelSets(out, record.sets);
    }
  });
}

function writeNames(out: ByteWriter, names: readonly string[]): void {
  out.word(names.length);
  for (const name of names) out.word(name.length).text(name);
}

function writeInstances(out: ByteWriter, instances: readonly Instance[]): void {
  out.word(instances.length);
  for (const { id } of instances) out.word(id);
  const offsetsAt = out.claim(4 * instances.length);
  const namesAt = out.length;
  instances.forEach(({ name }, index) => {
    out.setWord(offsetsAt + 4 * index, out.length - namesAt);
    out.text(name).zeros(1);
  });
}

function writeLabelSets(out: ByteWriter, sets: readonly EncodedLabelSet[]): void {
  out.word(sets.length);
  for (const { instance, labels } of sets) {
    out.word(instance).word(labels.json.length).bytes(labels.json).word(labels.count).bytes(labels.index);
  }
}
