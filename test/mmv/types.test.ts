import ts from 'typescript';
import { expect, test } from 'vitest';
import { fixture } from './host.js';

const PREAMBLE = `
import { counter, gauge, histogram, instanceDomain, joinMmv, openMmv, publishRegistry, text, timer } from 'pcp-pipe/mmv';
import { register } from 'prom-client';
const routes = instanceDomain({ serial: 1, names: ['other'], max: 9, fallback: 'other' });
using shop = openMmv('shop', { cluster: 321, metrics: {
  orders: counter({ item: 1, help: 'Orders taken', instances: ['web', 'phone'] }),
  hits: counter({ item: 2, instances: routes }),
  users: counter({ item: 3, type: 'double', instances: instanceDomain({ serial: 2, names: [], max: 9 }) }),
  load: gauge({ item: 4 }), state: text({ item: 5 }), spent: timer({ item: 6 }),
  wait: histogram({ item: 7, buckets: [1], instances: routes }),
  calls: counter({ item: 10, by: ['method', 'status'], max: 9 }), took: histogram({ item: 11, buckets: [1], by: ['route'] }),
} });`;

const SOUND = [
  `shop.metrics.calls.labels({ method: 'GET', status: 200 }).get() satisfies bigint;`,
  `shop.metrics.took.remove({ route: undefined }) satisfies boolean;`,
  `publishRegistry(register, { name: 'web', cluster: 322 }).then((bridge) => bridge.close());`,
  `shop.metrics.orders.instance('web').add();`,
  `shop.metrics.hits.instance('other').get() satisfies bigint;`,
  `shop.metrics.users.addInstance(String(1)).get() satisfies number;`,
  `shop.metrics.wait.instance('other').observe(1);`,
  `shop.metrics.spent.time(async () => 1) satisfies Promise<number>;`,
  `{ using running = shop.metrics.spent.start(); }`,
  `const options = { cluster: 1, metrics: { up: gauge({ item: 1 }) } }; joinMmv('a', options).metrics.up.set(1);`,
];

const MISTAKEN = [
  [`shop.metrics.calls.labels({ method: 'GET' });`, `'status' is missing`],
  [`shop.metrics.took.labels({ route: '/', verb: 'GET' });`, `'verb' does not exist`],
  [`shop.metrics.calls.add();`, `Property 'add' does not exist`],
  [`shop.metrics.order;`, `Property 'order' does not exist`],
  [`shop.metrics.orders.instance('wbe');`, `'"wbe"' is not assignable`],
  [`shop.metrics.hits.instance('web');`, `'"web"' is not assignable`],
  [`shop.metrics.users.instance('any');`, `'"any"' is not assignable`],
  [`shop.metrics.orders.add();`, `Property 'add' does not exist`],
  [`shop.metrics.load.instance('web');`, `Property 'instance' does not exist`],
  [`shop.metrics.orders.instance('web').set(1);`, `Property 'set' does not exist`],
  [`shop.metrics.state.set(1);`, `'number' is not assignable`],
  [`counter({ item: 1, instance: ['a'] });`, `'instance' does not exist`],
  [`counter({ item: 1, type: 'string' });`, `'"string"' is not assignable`],
  [`gauge({ item: 1, units: 'furlong' });`, `'"furlong"' is not assignable`],
  [`instanceDomain({ serial: 1, names: ['a'], fallback: 'b' });`, `'"b"' is not assignable`],
  [`instanceDomain({ serial: 1, names: ['a'], instanceLabels: { b: {} } });`, `'b' does not exist`],
];

test('against the built package, sound lines compile and each mistake does not', () => {
  const path = fixture('in-memory.ts');
  const lines = [...PREAMBLE.split('\n'), ...SOUND, ...MISTAKEN.map(([line]) => line)];
  const options = {
    strict: true,
    skipLibCheck: true,
    module: ts.ModuleKind.NodeNext,
    lib: ['lib.es2023.d.ts'],
    types: ['node'],
  };
  const compiler = ts.createCompilerHost(options);
  compiler.readFile = (name) => (name === path ? lines.join('\n') : ts.sys.readFile(name));
  const errors = ts
    .getPreEmitDiagnostics(ts.createProgram([path], options, compiler))
    .map(({ file, start, messageText }) => [
      lines[file?.getLineAndCharacterOfPosition(start).line],
      ts.flattenDiagnosticMessageText(messageText, ' '),
    ]);
  expect(errors).toEqual(MISTAKEN.map(([line, message]) => [line, expect.stringContaining(message)]));
});
