import { nameOfCode } from '../../model/metric.js';
import { refuse } from '../check.js';
import {
  cutText,
  INLINE_NAME_BYTES,
  MMV_TYPES,
  STRING_BYTES,
  type IndomSpec,
  type MetricSpec,
} from '../format.js';
import { MMV_INDOM_NULL, MMV_TYPE_ELAPSED } from './constants.js';

export type PerlMetric = readonly [
  name: string,
  item: number,
  type: number,
  indom: number,
  units: number,
  semantics: number,
  shortHelp?: string,
  longHelp?: string,
];

/** The instances are a flat list, like Perl's: `[0, 'first', 1, 'second']`. */
export type PerlIndom = readonly [
  serial: number,
  instances: readonly (number | string)[],
  shortHelp?: string,
  longHelp?: string,
];

/** Perl's module cuts what is too long for its field. */
const cutHelp = (text: string | undefined): string | undefined => text && cutText(text, STRING_BYTES);

export function metricSpec([
  name,
  item,
  code,
  indom,
  units,
  semantics,
  help,
  description,
]: PerlMetric): MetricSpec {
  const type =
    code === MMV_TYPE_ELAPSED ? 'elapsed' : nameOfCode(MMV_TYPES, code === code >>> 0 ? code | 0 : code);
  return {
    name: cutText(name, INLINE_NAME_BYTES),
    item,
    type: type ?? refuse(`metric "${name}" has the unknown type ${code}`),
    semantics,
    units,
    serial: indom === MMV_INDOM_NULL || indom === -1 ? 0 : indom,
    help: cutHelp(help),
    description: cutHelp(description),
  };
}

export function instancesOf([serial, list]: PerlIndom): { id: number; name: string }[] {
  if (list.length % 2 !== 0)
    refuse(`instance domain ${serial} needs a flat list of ids and names, such as [0, 'first']`);
  return Array.from({ length: list.length / 2 }, (_, index) => ({
    id: Number(list[index * 2]),
    name: String(list[index * 2 + 1]),
  }));
}

export function indomSpec(indom: PerlIndom): IndomSpec {
  const [serial, , help, description] = indom;
  const instances = instancesOf(indom).map(({ id, name }) => ({
    id,
    name: cutText(name, INLINE_NAME_BYTES),
  }));
  return { serial, instances, help, description };
}
