import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openLog } from '../../src/agent/log.js';
import { tempFolder } from '../support/programs.js';

test('each line is JSON with a level, a time and a message, and debugging is by topic', () => {
  const path = join(tempFolder(), 'pipe.log');
  const log = openLog(path, ['appl1']);
  const error = Object.assign(new RangeError('too far'), { code: 'E2BIG' });
  log.runs.debug('hidden');
  log.access.debug('100%s\n\u009b', { uid: 7, absent: undefined });
  log.config.error('it failed', { err: Object.assign(error, { self: error }) });

  const text = readFileSync(path, 'utf8');
  const time = expect.stringMatching(/^\d{4}-\d\d-\d\dT[\d:]{8}\.\d{3}Z$/);
  const err = { type: 'RangeError', message: 'too far', stack: error.stack, code: 'E2BIG' };
  expect(text).toMatch(/^(\{"level":[ -~]*\n){2}$/);
  expect(
    text
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { level: 'debug', time, uid: 7, msg: '100%s\n\u009b' },
    { level: 'error', time, err, msg: 'it failed' },
  ]);
});
