import { explainDecision } from '../../access/decision.js';
import { bindParameters } from '../../config/bind.js';
import type { Command } from '../../config/command.js';
import type { Configuration } from '../../config/configuration.js';
import { messageOf } from '../../model/errors.js';
import { findUser, type Account } from '../../os/accounts.js';
import { PM_ERR, PcpError, type Identity } from '../../pmda/index.js';
import type { Launch } from '../clients/requested-run.js';
import { authorize } from './authorize.js';

export interface Admitted extends Launch {
  /** The access decision, with its rule. */
  readonly access: string;
}

/** Decides a store by the rules and accounts as they are now. A refusal is a PcpError. It starts nothing. */
export async function admit(
  configuration: Configuration,
  command: Command,
  caller: Identity | undefined,
  stored: Buffer,
): Promise<Admitted> {
  const account = accountFor(command.user);
  const decision = await authorize(configuration, caller, command.name);
  const access = explainDecision(decision);
  if (!decision.allowed) throw new PcpError(PM_ERR.PERMISSION, access);
  // Parameters are checked after access, or the refusal of a path would tell a stranger which files exist.
  const binding = await bindParameters(command, stored);
  if ('refusal' in binding) throw new PcpError(PM_ERR.BADSTORE, binding.refusal);
  return { invocation: binding.invocation, access, account: await account };
}

async function accountFor(user: string): Promise<Account | string> {
  try {
    return (await findUser(user)) ?? `its user, ${user}, has no account`;
  } catch (error) {
    return `its user, ${user}, could not be looked up (${messageOf(error)})`;
  }
}
