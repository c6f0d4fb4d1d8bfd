// A complete agent: a counter, an asynchronous gauge with labelled instances, a setting and events.
import { statfs } from 'node:fs/promises';
import { PM_ERR, PcpError, defineMetric, eventFeed, serveAgent } from 'pcp-pipe/pmda';

const folders = ['/', '/tmp'].map((name, id) => ({ id, name, labels: { folder: name } }));
const changes = eventFeed();
let fetches = 0;
let greeting = 'hello';

// prettier-ignore
const setting = defineMetric({
  name: 'simple.greeting', id: { cluster: 0, item: 0 }, type: 'string', semantics: 'discrete',
  help: 'A text that root may change with pmstore',
  read: () => greeting,
  store(client, [{ value }]) {
    if (client.identity?.uid !== 0) throw new PcpError(PM_ERR.PERMISSION);
    greeting = value;
    changes.emit([setting, value]);
  },
});

// prettier-ignore
const metrics = [setting, {
  name: 'simple.fetches', id: { cluster: 0, item: 1 }, type: 'u64', semantics: 'counter', units: 'count',
  help: 'How often this metric was fetched',
  read: () => ++fetches,
}, {
  name: 'simple.free', id: { cluster: 0, item: 2 }, type: 'u64', semantics: 'instant', units: 'byte',
  help: 'Free space below each folder',
  instances: { serial: 0, list: () => folders },
  read: (_client, { name }) => statfs(name).then(({ bavail, bsize }) => bavail * bsize),
}, {
  name: 'simple.changes', id: { cluster: 0, item: 3 }, type: 'event', semantics: 'discrete',
  help: 'One event for each new greeting',
  read: changes.read,
}];

serveAgent({ name: 'simple', domain: 253, labels: { agent: 'simple' }, metrics });
