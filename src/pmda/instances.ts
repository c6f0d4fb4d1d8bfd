import { inspect } from 'node:util';
import { MAX_SERIAL, domainOf } from '../model/ids.js';
import { inTime, type Exchange } from './exchange.js';
import type { LabelledInstance } from './metric.js';

/** An instance domain's members as of now. Rejects if they are not what PCP could serve. */
export async function listInstances(indom: number, exchange: Exchange): Promise<readonly LabelledInstance[]> {
  const members = await inTime(exchange.catalogue.indom(indom).list(exchange.client), exchange);
  const fault = faultOf(members);
  if (fault === undefined) return members;
  const owner = exchange.catalogue.firstUserOf(indom).name;
  throw new TypeError(
    `instance domain ${domainOf(indom)}.${indom & MAX_SERIAL}, of ${owner}, lists ${fault}`,
  );
}

/** This runs for every fetch, since one array can be changed in place, so it makes no object for a member. */
function faultOf(members: unknown): string | undefined {
  if (!Array.isArray(members)) return `${shown(members)} in place of an array`;
  let ascending = true;
  let previous = -Infinity;
  for (let index = 0; index < members.length; index++) {
    const member = members[index] as LabelledInstance | undefined;
    if (!member || !Number.isInteger(member.id) || !hasName(member)) {
      return `${shown(member)}; an instance is { id, name }, with a whole number and a string`;
    }
    ascending &&= member.id > previous;
    previous = member.id;
  }
  return ascending ? undefined : repeatedId(members as LabelledInstance[]);
}

/** A class may make names only on demand, and a fetch needs none. */
function hasName(member: LabelledInstance): boolean {
  return Object.hasOwn(member, 'name') ? typeof member.name === 'string' : 'name' in member;
}

function repeatedId(members: readonly LabelledInstance[]): string | undefined {
  const ids = new Float64Array(members.length);
  members.forEach(({ id }, index) => (ids[index] = id));
  const repeated = ids.sort().find((id, index) => id === ids[index + 1]);
  if (repeated === undefined) return undefined;
  const [first, second] = members.filter(({ id }) => id === repeated);
  return `the id ${repeated} twice, for ${shown(first?.name)} and ${shown(second?.name)}`;
}

const shown = (value: unknown): string => inspect(value, { depth: 0, breakLength: Infinity });
