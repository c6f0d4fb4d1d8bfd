import { onTestFinished } from 'vitest';
import { startPipeHost } from '../../scripts/pipe-host.js';
import { connectPipeClient } from '../../scripts/pipe-client.js';
import { USERS } from './accounts.js';
import { run } from './programs.js';
import { userInfo } from 'node:os';

export const ME = userInfo().username;

/** A pmcd with the agent, stopped when the current test ends. */
export async function hostForTest(options) {
  const host = await startPipeHost(options);
  onTestFinished(() => host.stop());
  return host;
}

/** Classic lines that run as the current user, from names and command texts. */
export const classic = (commands) =>
  Object.entries(commands)
    .map(([name, text]) => `${name} ${ME} ${text}\n`)
    .join('');

/** A client that closes when the current test ends. With `user`, which needs root, pmcd sees that test account. */
export async function clientOf(host, user) {
  if (user) {
    process.setegid(USERS[user].uid);
    process.seteuid(USERS[user].uid);
  }
  const connecting = connectPipeClient(host.host ?? host);
  if (user) {
    process.seteuid(0);
    process.setegid(0);
  }
  const client = await connecting;
  onTestFinished(() => client.close());
  return client;
}

export const pmval = (host, name, parameters = '', prefix = []) =>
  run([...prefix, 'pmval', '-h', host.host, '-t', '0.02', '-i', name, '-x', parameters, 'pipe.firehose']);

export const linesOf = ({ stdout }) => [...stdout.matchAll(/pipe\.line "(.*)"$/gm)].map(([, line]) => line);
