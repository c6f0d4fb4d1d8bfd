import { PM_ERR, PcpError, pmErrStr } from '../model/errors.js';
import { NO_INDOM } from '../model/ids.js';
import type { Descriptor, Instance } from '../model/metric.js';
import { decodeValue } from '../wire/decode-values.js';
import { ConnectionError } from './channel.js';
import type { PmcdClient } from './connection.js';
import type { MetricValue } from './types.js';

interface Wanted extends Descriptor {
  readonly name: string;
}

/**
 * Fetches metrics and subtrees by name. A metric that fails is an error if it was named, and is left out if it only
 * lies in a subtree. Nothing is kept between calls, since a reload can change names, types and instances.
 */
export async function fetchValues(client: PmcdClient, names: readonly string[]): Promise<MetricValue[]> {
  const asked = new Set(names);
  const fail = (name: string, code: number): [] => {
    if (!asked.has(name)) return [];
    throw new PcpError(code, `cannot fetch ${name}: ${pmErrStr(code)}`);
  };

  const leaves = await Promise.all(
    [...asked].map((name) => client.traverse(name).catch((error) => fail(name, codeOf(error)))),
  );
  const described = [...new Set(leaves.flat())].map((name) =>
    client.describe(name).then(
      // Fetching an event metric would take its records.
      (found) => (isEvent(found) ? fail(name, PM_ERR.TYPE) : [{ ...found, name }]),
      (error) => fail(name, codeOf(error)),
    ),
  );
  const wanted: Wanted[] = (await Promise.all(described)).flat();
  if (wanted.length === 0) return [];

  const [{ sets }, instanceNames] = await Promise.all([
    client.fetch(wanted.map(({ pmid }) => pmid)),
    nameInstances(client, wanted),
  ]);
  return wanted.flatMap(({ name, type, indom }, at) => {
    const { error, values = [] } = sets[at] ?? {};
    if (error !== undefined) return fail(name, error);
    const named = instanceNames.get(indom);
    if (typeof named === 'number') return fail(name, named);
    // An instance can go between the fetch and the question for its name.
    return values
      .filter(({ instance }) => indom === NO_INDOM || named?.has(instance))
      .map(({ instance, value }) => ({
        name,
        instance: named?.get(instance),
        value: decodeValue(type, value),
      }));
  });
}

const isEvent = ({ type }: Descriptor): boolean => type === 'event' || type === 'highres_event';

/** The code of an error about one metric. Any other error is thrown on. */
function codeOf(error: unknown): number {
  if (error instanceof PcpError && !(error instanceof ConnectionError)) return error.code;
  throw error;
}

/** For each instance domain, its names by id, or the code of the error that its agent gave. */
async function nameInstances(
  client: PmcdClient,
  metrics: readonly Descriptor[],
): Promise<Map<number, Map<number, string> | number>> {
  const indoms = new Set(metrics.map(({ indom }) => indom).filter((indom) => indom !== NO_INDOM));
  const byId = (instances: Instance[]): Map<number, string> =>
    new Map(instances.map(({ id, name }) => [id, name]));
  const domains = [...indoms].map(
    async (indom) => [indom, await client.instances(indom).then(byId, codeOf)] as const,
  );
  return new Map(await Promise.all(domains));
}
