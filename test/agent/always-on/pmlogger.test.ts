import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startPmlogger } from '../../support/consumers.js';
import { run, tempFolder } from '../../support/programs.js';
import { alwaysOnHost } from './always-on-host.js';

test('a running pmlogger picks up a metric that a reload adds', async () => {
  const commands = (follow, metrics) => ({ app: { follow, metrics } });
  const first = { type: 'count' };
  const host = await alwaysOnHost((follow) => commands(follow, { first }));
  const archive = join(tempFolder(), 'app');
  startPmlogger(host, 'log mandatory on default { pipe.metrics }\n', archive);
  const recorded = async () => (await run(['pminfo', '-a', archive, 'pipe.metrics'])).stdout;
  await expect.poll(recorded).toBe('pipe.metrics.app.first\n');

  host.configure(commands(host.logPath, { first, second: { type: 'count', match: 'x' } }));
  await expect.poll(recorded).toContain('pipe.metrics.app.second\n');
});
