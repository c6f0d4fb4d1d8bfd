import {
  entryBytes,
  HEADER_BYTES,
  INLINE_NAME_BYTES,
  SECTIONS,
  TEXT_RING,
  TOC_BYTES,
  valueCount,
  type FileSpec,
  type Section,
} from './format.js';
import { labelEntries } from './labels.js';

export interface Layout {
  readonly version: number;
  /** The table of contents. */
  readonly sections: readonly { readonly section: Section; readonly count: number }[];
  readonly starts: Readonly<Record<Section, number>>;
  readonly size: number;
}

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);

function lowestVersion(file: FileSpec): number {
  if (labelEntries(file).length > 0) return 3;
  const named = [...file.metrics, ...file.indoms.flatMap(({ instances }) => instances)];
  const hasLongName = named.some(({ name }) => Buffer.byteLength(name) >= INLINE_NAME_BYTES);
  // The name of a later instance may be long too.
  const hasRoom = file.indoms.some(({ room }) => room);
  return hasLongName || hasRoom ? 2 : 1;
}

function entryCounts(file: FileSpec, version: number): Record<Section, number> {
  const { metrics, indoms } = file;
  const instances = sum(indoms.map(({ instances, room = 0 }) => instances.length + room));
  // See `InstanceTable` for why a domain that grows has two entries for each.
  const doubled = sum(indoms.map(({ instances, room }) => (room ? instances.length + room : 0)));
  const names = version === 1 ? 0 : instances + metrics.length;
  const helps = [...metrics, ...indoms].flatMap(({ help, description }) => [help, description]);
  const texts = sum(
    metrics.filter(({ type }) => type === 'string').map((metric) => valueCount(file, metric)),
  );
  return {
    indoms: indoms.length,
    instances: instances + doubled,
    metrics: metrics.length,
    values: sum(metrics.map((metric) => valueCount(file, metric))),
    strings: names + helps.filter((text) => text !== undefined).length + texts * TEXT_RING,
    labels: labelEntries(file).length,
  };
}

/** Chooses the lowest format that fits, and packs its sections in order. */
export function layOut(file: FileSpec): Layout {
  const version = lowestVersion(file);
  const counts = entryCounts(file, version);
  const sections = (Object.keys(SECTIONS) as Section[])
    .map((section) => ({ section, count: counts[section] }))
    .filter(({ section, count }) => count > 0 || section === 'values');
  const starts = { indoms: 0, instances: 0, metrics: 0, values: 0, strings: 0, labels: 0 };
  let size = HEADER_BYTES + sections.length * TOC_BYTES;
  for (const { section, count } of sections) {
    starts[section] = size;
    size += count * entryBytes(version)[section];
  }
  return { version, sections, starts, size };
}
