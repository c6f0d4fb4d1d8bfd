import { decideAccess, type Identity } from '../../access/decide.js';
import type { Decision } from '../../access/decision.js';
import { ANY, type Rule } from '../../access/rule.js';
import { rulesFor, type Configuration } from '../../config/configuration.js';
import { messageOf } from '../../model/errors.js';
import { findGroupId, findUserById, findUserId } from '../../os/accounts.js';

/** The ids that pmcd established for a client. */
export interface Caller {
  readonly uid: number;
  readonly gid: number;
}

/** Whether the caller may run a command or read its lines, by the accounts as they are now. Never rejects. */
export async function authorize(
  configuration: Configuration,
  caller: Caller | undefined,
  commandName: string,
): Promise<Decision> {
  const [lockedBy] = configuration.lockedBy;
  if (lockedBy !== undefined) return { allowed: false, because: 'locked-out', detail: lockedBy };
  const command = configuration.commands.get(commandName);
  if (!command) return { allowed: false, because: 'unknown-command' };
  if (configuration.held.has(commandName)) return { allowed: false, because: 'rules-removed' };

  const covering = rulesFor(configuration, command);
  if (!caller || covering.length === 0) return decideAccess(covering, undefined);
  try {
    const identity = await identify(caller, covering);
    return identity ? decideAccess(covering, identity) : { allowed: false, because: 'unknown-caller' };
  } catch (error) {
    return { allowed: false, because: 'lookup-failed', detail: messageOf(error) };
  }
}

/** Compares ids, not names: a uid can have several names, and a directory may ignore their case. */
async function identify({ uid, gid }: Caller, rules: readonly Rule[]): Promise<Identity | undefined> {
  const [account, users, groups] = await Promise.all([
    findUserById(uid),
    resolveNames(rules, 'user', findUserId),
    resolveNames(rules, 'group', findGroupId),
  ]);
  if (!account) return undefined;
  return { users: namesOf([uid], users), groups: namesOf([gid, ...account.groups], groups) };
}

type Resolved = readonly { name: string; id: number | undefined }[];

function resolveNames(
  rules: readonly Rule[],
  subject: Rule['subject'],
  findId: (name: string) => Promise<number | undefined>,
): Promise<Resolved> {
  const names = new Set(rules.filter((rule) => rule.subject === subject).map((rule) => rule.name));
  names.delete(ANY);
  return Promise.all([...names].map(async (name) => ({ name, id: await findId(name) })));
}

function namesOf(ids: readonly number[], resolved: Resolved): Set<string> {
  const wanted = new Set<number | undefined>(ids);
  return new Set(resolved.filter(({ id }) => wanted.has(id)).map(({ name }) => name));
}
