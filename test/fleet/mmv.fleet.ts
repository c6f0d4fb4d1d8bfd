import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Histogram, Registry } from 'prom-client';
import { expect, onTestFinished, test } from 'vitest';
import { counter, histogram, openMmv, publishRegistry } from '../../src/mmv/index.js';
import { PACKAGE_ROOT } from '../../src/os/package-info.js';
import { closing, useMmvHost } from '../mmv/host.js';
import { FOR_PMPROXY, startPmproxy, textAt } from '../support/consumers.js';
import { hasProgram } from '../support/programs.js';
import { startPrometheus } from './prometheus.js';

// `startPmproxy` waits for a metric of this name, which here is one of pmcd's own.
const AWAITED = '}\npipe {\nconfig\n}\npipe.config {\nloads 2:0:3';
const host = useMmvHost({
  ...FOR_PMPROXY,
  namespace: ['pipe', ...FOR_PMPROXY.namespace, AWAITED],
});

const manual = readFileSync(join(PACKAGE_ROOT, 'docs/mmv.md'), 'utf8');
const [withLabels, byName, perRoute] = [...manual.matchAll(/^```promql\n(.*?)^```/gms)].map(
  ([, query]) => query,
);

test.skipIf(!hasProgram('prometheus'))(
  "the manual's queries give quantiles, with labels and without",
  async () => {
    const buckets = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10];
    const by = ['method', 'route'];
    const { latency, few, orders } = closing(
      openMmv('shop', {
        cluster: 7,
        labels: { team: 'red' },
        metrics: {
          latency: histogram({ item: 1, buckets, by, max: 500 }),
          few: histogram({ item: 4, buckets, by }),
          orders: counter({ item: 7, by: ['channel'], labels: { tier: 'gold' } }),
        },
      }),
    ).metrics;
    const registry = new Registry();
    const bridged = new Histogram({
      name: 'latency',
      help: 'Latency',
      labelNames: by,
      registers: [registry],
    });
    closing(await publishRegistry(registry, { name: 'web', cluster: 8 }));
    orders.labels({ channel: 'web' }).add(3);
    // The first 100 routes are quick and the rest slow, so the few that have labels would give a wrong median.
    const serve = () => {
      few.labels({ method: 'GET', route: '/a' }).observe(0.2);
      few.labels({ method: 'GET', route: '/b' }).observe(0.2);
      for (let n = 0; n < 500; n++) {
        const sample = [{ method: 'GET', route: `/r${n}` }, n < 100 ? 0.2 : 2];
        latency.labels(sample[0]).observe(sample[1]);
        bridged.observe(...sample);
      }
    };
    serve();
    const traffic = setInterval(serve, 200);
    onTestFinished(() => clearInterval(traffic));
    const proxy = await startPmproxy(host.pmcd);
    // A scrape must end within the interval, and this one has 14,000 samples.
    const query = await startPrometheus('mmv', [proxy], '8s');
    const answers = (promql, metric) => query(promql.replaceAll('mmv_shop_latency', metric));

    // Prometheus interpolates: 1.5625 is three eighths of the way from 1 to 2.5.
    await expect.poll(() => answers(byName, 'mmv_shop_latency')).toEqual({ all: expect.closeTo(1.5625, 1) });
    await expect.poll(() => answers(byName, 'mmv_web_latency')).toEqual({ all: expect.closeTo(1.5625, 1) });
    for (const promql of [withLabels, byName])
      expect(await answers(promql, 'mmv_shop_few')).toEqual({ all: expect.closeTo(0.175, 6) });
    expect(await answers(withLabels, 'mmv_shop_latency')).toEqual({ all: expect.closeTo(0.175, 6) });
    expect(await query(`count(${perRoute})`)).toEqual({ all: 500 });
    expect(
      await query(`${perRoute} and on (route) label_replace(vector(1), "route", "/r499", "", "")`),
    ).toEqual({
      all: expect.closeTo(1.75, 6),
    });

    const scraped = await textAt(`${proxy.url}/metrics?names=mmv.shop.orders`);
    expect(scraped).toMatch(
      /^mmv_shop_orders\{(?=.*instname="web")(?=.*channel="web")(?=.*tier="gold").*\} 3$/m,
    );
    expect(scraped).not.toContain('team=');
  },
);
