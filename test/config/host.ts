import { expect } from 'vitest';
import { makeHostFolder } from '../../scripts/private-pmcd.js';
import { PM_ERR } from '../../src/model/errors.js';
import { withAccounts } from '../support/accounts.js';
import { clientOf, hostForTest } from '../support/pipe-client.js';

export const REFUSED = 'refused';

/** A host that has the test accounts. It needs root. */
export async function hostWithAccounts(files, options) {
  const folder = makeHostFolder(true);
  const wrapper = withAccounts(folder);
  return Object.assign(await hostForTest({ folder, files, wrapper, ...options }), { wrapper });
}

/** What a command prints for this client, or REFUSED. */
export async function attempt(client, name, parameters = '') {
  try {
    return (await client.run(name, parameters)).bytes.toString();
  } catch (error) {
    // On a loaded machine, an account lookup can miss its deadline.
    if (error.code === PM_ERR.AGAIN) return attempt(client, name, parameters);
    if (error.code === PM_ERR.PERMISSION) return REFUSED;
    throw error;
  }
}

/** Which of these commands the user gets to run. */
export async function runnable(host, user, names) {
  const client = await clientOf(host, user);
  const allowed = [];
  for (const name of names) if ((await attempt(client, name)) !== REFUSED) allowed.push(name);
  return allowed;
}

/** Makes a change to the files, and waits until the agent has loaded it. */
export async function reloaded(client, change) {
  const before = await client.value('config.loads');
  change();
  await expect.poll(() => client.value('config.loads')).toBeGreaterThan(before);
}
