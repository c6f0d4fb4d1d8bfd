// Another project's use of the three libraries. It must compile against the package's types, and run.
import { createArchive } from 'pcp-pipe/archive';
import { counter, openMmv } from 'pcp-pipe/mmv';
import { installAgent } from 'pcp-pipe/pmda';

const shop = openMmv('shop', {
  cluster: 321,
  metrics: { orders: counter({ item: 1, help: 'Orders taken', instances: ['web', 'phone'] }) },
});
shop.metrics.orders.instance('web').add();

const archive = createArchive('web', { version: 3, host: 'web1', timezone: 'UTC' });
const hits = archive.metric({ name: 'web.hits', type: 'u64', semantics: 'counter', units: 'count' });
archive.write({ sec: 1700000000, nsec: 0 }, [[hits, 42n]]);
archive.close();

await installAgent({ name: 'simple', domain: 253, entry: new URL('agent.mjs', import.meta.url) });

export function mistakes(): void {
  // @ts-expect-error: there is no such instance
  shop.metrics.orders.instance('fax');
  // @ts-expect-error: a domain is a number
  void installAgent({ name: 'simple', domain: 'one', entry: '' });
  // @ts-expect-error: there is no such type
  archive.metric({ name: 'web.size', type: 'huge', semantics: 'counter' });
}
