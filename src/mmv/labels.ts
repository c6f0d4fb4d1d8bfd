import { NO_INSTANCE } from '../model/ids.js';
import { isLabelName, LABEL_LEVELS, type LabelLevel, type Labels, type LabelValue } from '../model/labels.js';
import { LABEL_JSON_BYTES, type FileSpec } from './format.js';

export interface LabelEntry {
  readonly level: number;
  /** The cluster, serial or item that it belongs to. */
  readonly identity: number;
  readonly instance: number;
  readonly name: string;
  readonly value: LabelValue;
}

/** Keeps room for a later label. It applies to nothing, as no instance has this id. */
const SPARE: LabelEntry = {
  level: LABEL_LEVELS.instances,
  identity: 0,
  instance: NO_INSTANCE,
  name: 'spare',
  value: null,
};

export const labelJson = (name: string, value: LabelValue): string => JSON.stringify({ [name]: value });

/** Whether an entry can hold each of them. */
export const canStore = (labels: Labels): boolean =>
  Object.entries(labels).every(
    ([name, value]) => isLabelName(name) && Buffer.byteLength(labelJson(name, value)) < LABEL_JSON_BYTES,
  );

/** The file holds each label in an entry of its own. The spare ones come last. */
export function labelEntries(file: FileSpec): LabelEntry[] {
  return [
    ...entries('cluster', file.cluster, file.labels),
    ...file.metrics.flatMap(({ item, labels }) => entries('item', item, labels)),
    ...file.indoms.flatMap(({ serial, labels, instances }) => [
      ...entries('indom', serial, labels),
      ...instances
        .filter((instance) => instance.labels)
        .flatMap((instance) => entries('instances', serial, instance.labels, instance.id)),
    ]),
    ...Array<LabelEntry>(file.labelRoom ?? 0).fill(SPARE),
  ];
}

function entries(
  level: LabelLevel,
  identity: number,
  labels: Labels = {},
  instance = NO_INSTANCE,
): LabelEntry[] {
  return Object.entries(labels).map(([name, value]) => ({
    level: LABEL_LEVELS[level],
    identity,
    instance,
    name,
    value,
  }));
}
