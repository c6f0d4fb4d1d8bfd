import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { warnOfUnknownOptions } from '../../src/model/options.js';

const KNOWN = ['cluster', 'shared', 'units'];
const warnings = () => vi.mocked(process).emitWarning.mock.calls.map(([message]) => message);

beforeEach(() => void vi.spyOn(process, 'emitWarning').mockImplementation(() => {}));
afterEach(() => void vi.restoreAllMocks());

test('names the nearest option, or all of them, and says nothing of known ones', () => {
  warnOfUnknownOptions('open("a")', { cluster: 1, share: true, append: true }, KNOWN);
  expect(warnings()).toEqual([
    'open("a") ignores the unknown option "share"; did you mean "shared"?',
    'open("a") ignores the unknown option "append"; the options are cluster, shared, units',
  ]);
});

test('warns once of a mistake that is repeated', () => {
  for (let i = 0; i < 3; i++) warnOfUnknownOptions('open("b")', { unit: 'sec' }, KNOWN);
  expect(warnings()).toHaveLength(1);
});
