// A service that uses all four libraries, with no top-level await, so that it can be built as CommonJS too.
import { createArchive } from 'pcp-pipe/archive';
import { connect, type Pmcd } from 'pcp-pipe/client';
import { counter, openMmv } from 'pcp-pipe/mmv';
import { installAgent } from 'pcp-pipe/pmda';

async function main([name = '', entry]: string[]): Promise<void> {
  const { metrics } = openMmv(name, {
    cluster: 322,
    metrics: { orders: counter({ item: 1, help: 'Orders' }) },
  });
  metrics.orders.add(7);

  const archive = createArchive(name);
  archive.write(Date.now(), [[archive.metric({ name: 'web.hits', type: 'u32' }), 42]]);
  archive.close();

  if (entry) await installAgent({ name: 'simple', domain: 253, entry });

  const pmcd = await connect();
  for (const { value } of await pmcd.fetch(['simple.greeting'])) console.log(value);
  for await (const { line } of await pmcd.run('greet', [name])) console.log(line);
  pmcd.close();
}

void main(process.argv.slice(2));

export function mistake(pmcd: Pmcd): void {
  // @ts-expect-error: it takes a list
  void pmcd.fetch('kernel.all.load');
}
