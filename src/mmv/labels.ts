import { NO_INSTANCE } from '../model/ids.js';
import { LABEL_LEVELS, type LabelLevel, type Labels, type LabelValue } from '../model/labels.js';
import type { FileSpec } from './format.js';

export interface LabelEntry {
  readonly level: number;
  /** The cluster, serial or item that it belongs to. */
  readonly identity: number;
  readonly instance: number;
  readonly name: string;
  readonly value: LabelValue;
}

export const labelJson = ({ name, value }: LabelEntry): string => JSON.stringify({ [name]: value });

/** The file holds each label in an entry of its own. */
export function labelEntries(file: FileSpec): LabelEntry[] {
  return [
    ...entries('cluster', file.cluster, file.labels),
    ...file.metrics.flatMap(({ item, labels }) => entries('item', item, labels)),
    ...file.indoms.flatMap(({ serial, labels, instances }) => [
      ...entries('indom', serial, labels),
      ...instances.flatMap((instance) => entries('instances', serial, instance.labels, instance.id)),
    ]),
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
