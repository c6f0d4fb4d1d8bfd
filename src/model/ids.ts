/** The instance domain of a metric that has one value. */
export const NO_INDOM = -1;
/** The instance id of that one value. */
export const NO_INSTANCE = -1;

export const MAX_DOMAIN = 510;
export const MAX_CLUSTER = 4095;
export const MAX_ITEM = 1023;
export const MAX_SERIAL = 2 ** 22 - 1;

/** A metric's id within its domain. */
export interface MetricId {
  readonly cluster: number;
  readonly item: number;
}

function checkPart(name: string, value: number, max: number): number {
  if (Number.isInteger(value) && value >= 0 && value <= max) return value;
  throw new RangeError(`${name} must be a whole number from 0 to ${max}, not ${value}`);
}

export function packPmid(domain: number, { cluster, item }: MetricId): number {
  return (
    (checkPart('domain', domain, MAX_DOMAIN) << 22) |
    (checkPart('cluster', cluster, MAX_CLUSTER) << 10) |
    checkPart('item', item, MAX_ITEM)
  );
}

export function packIndom(domain: number, serial: number): number {
  return (checkPart('domain', domain, MAX_DOMAIN) << 22) | checkPart('serial', serial, MAX_SERIAL);
}

/** The domain of a PMID or of an instance domain. */
export function domainOf(id: number): number {
  return (id >>> 22) & 0x1ff;
}
