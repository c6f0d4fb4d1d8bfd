import { expect, test } from 'vitest';
import { T0 } from '../../archive/read-back.js';
import { imported, logAt } from './support.js';

test("records and expressions go by the log's clock, its file and --timezone", async () => {
  const rules = {
    multiline: { start: '^t=' },
    format: 'logfmt',
    time: { field: 't', format: ['clf', 'unix'] },
    fields: { age: `now - ${T0}`, name: 'file', day: "time('1970/01/02', 'yyyy/MM/dd')" },
    remember: { key: 'k', fields: ['v'], for: '5s' },
    metrics: {
      v: { type: 'sum', value: 'v', by: ['name'] },
      age: { type: 'gauge', value: 'age' },
      day: { type: 'gauge', value: 'day' },
    },
  };
  const { samples, stdout } = await imported(
    rules,
    [logAt('0 k=a\n v=1', '5 k=a', '6 k=a')],
    '--timezone',
    '+01:00',
  );
  expect(samples.at(-1)[1]).toEqual({ 'v[0.log]': 2, age: 6, day: 82_800 });
  expect(stdout).toContain('4 lines, 0 unmatched');
});
