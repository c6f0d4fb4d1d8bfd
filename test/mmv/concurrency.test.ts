import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { counter, histogram, joinMmv, openMmv } from '../../src/mmv/index.js';
import { withLock } from '../../src/mmv/lock.js';
import { run } from '../support/programs.js';
import { catchWarnings, closing, fixture, startScript, useMmvHost } from './host.js';

const host = useMmvHost();

test.each(['plain', 'shared'])(
  'during a hot loop on a %s file, no counter falls and text tears only if its reader is lapped',
  async (mode) => {
    await startScript(fixture('hot-loop.js'), mode);
    const sample = async (metric, pattern) => {
      const { stdout } = await host.tool(
        'pmval',
        '-r',
        '-w',
        '300',
        '-t',
        '0.0002',
        '-s',
        '1000',
        `mmv.hot.${metric}`,
      );
      const samples = stdout.match(pattern);
      expect(samples).toHaveLength(1000);
      expect(new Set(samples).size).toBeGreaterThan(1);
      return samples;
    };
    for (const metric of ['total', 'spent']) {
      const totals = (await sample(metric, /(?<=^ +)\d+/gm)).map(BigInt);
      expect(totals.filter((total, index) => total < totals[index - 1])).toEqual([]);
      // Half of an addition would leave the two words out of step.
      if (metric === 'total') expect(totals.filter((total) => total % (2n ** 30n + 1n) !== 0n)).toEqual([]);
    }
    const texts = await sample('state', /(?<=^ +").*(?=")/gm);
    const torn = texts.filter((text) => text !== text[0]?.repeat(255 - (text.charCodeAt(0) - 97) * 5));
    // The loop laps all 16 entries in microseconds, so a reader that is interrupted in mid-copy still gets a mixture.
    expect(torn.length, torn.join('\n')).toBeLessThanOrEqual(2);
  },
);

test.each(['threads', 'cluster processes'])(
  'four %s lose nothing, and agree on new instances',
  async (kind) => {
    expect(await run([process.execPath, fixture('crowd.js'), kind])).toMatchObject({ status: 0, stderr: '' });
    const expected = {
      total: 1e6,
      carrying: (2 ** 30 + 1) * 1e6,
      word: 1e6,
      float: 1e6,
      level: -5e5,
      spent: 1e9,
      'size.sum': 2e6,
    };
    for (const [metric, total] of Object.entries(expected)) {
      expect([metric, await host.values(`mmv.crowd.${metric}`)]).toEqual([metric, String(total)]);
    }
    expect(Object.values(await host.values('mmv.crowd.named'))).toEqual(Array(500).fill('2000'));
    expect(await host.values('mmv.crowd.labelled')).toEqual({ kept: '1000000' });
  },
);

test('only a shared file with the same declaration can be joined', () => {
  const options = { cluster: 7, shared: true, metrics: { hits: counter({ item: 1 }) } };
  expect(() => joinMmv('app', options)).toThrow(/there is no .* to join; call openMmv first/);
  openMmv('app', { ...options, shared: false });
  expect(() => joinMmv('app', options)).toThrow('was declared differently');
  openMmv('app', { ...options, metrics: { hits: counter({ item: 2 }) } });
  expect(() => joinMmv('app', options)).toThrow('was declared differently');
});

test("a joiner's close leaves the file to its owner", async () => {
  const options = { cluster: 7, shared: true, process: true, metrics: { hits: counter({ item: 1 }) } };
  const owner = openMmv('app', options);
  const joiner = joinMmv('app', options);
  joiner.metrics.hits.add();
  joiner.close();
  owner.metrics.hits.add();
  expect(await host.values('mmv.app.hits')).toBe('2');
});

describe('with a worker that has joined', () => {
  const options = {
    cluster: 7,
    shared: true,
    process: true,
    metrics: {
      total: counter({ item: 1 }),
      hits: counter({ item: 2, by: ['route'], max: 2 }),
      wait: histogram({ item: 3, buckets: [] }),
    },
  };
  function begin() {
    const opener = closing(openMmv('app', options));
    const worker = closing(joinMmv('app', options)).metrics;
    const cart = worker.hits.labels({ route: '/cart' });
    const update = () => [worker.total.add(), cart.add(), worker.wait.observe(1)];
    update();
    return { opener, worker, cart, update };
  }

  test.each([
    ['is replaced', () => {}],
    ['closes, and another opens', (opener) => opener.close()],
  ])('its next update reaches the new file when the opener %s', async (_how, end) => {
    const { opener, update } = begin();
    const before = await host.ids('mmv.app.hits');
    end(opener);
    // This takes the position that /cart had.
    closing(openMmv('app', options)).metrics.hits.labels({ route: '/new' }).add(5);
    update();
    expect(await host.values('mmv.app.hits')).toEqual({ '/new': '5', '/cart': '1' });
    expect([await host.values('mmv.app.total'), await host.values('mmv.app.wait.count')]).toEqual(['1', '1']);
    expect(await host.ids('mmv.app.hits')).toMatchObject(before);
  });

  test('it finds the new file by itself if the old one was deleted', async () => {
    const { opener, update } = begin();
    rmSync(opener.path);
    const { total } = closing(openMmv('app', options)).metrics;
    await expect.poll(() => update() && total.get()).toBeGreaterThan(0n);
    expect(await host.values('mmv.app.hits')).toEqual({ '/cart': String(total.get()) });
  });

  test('it warns once of a file that is declared differently, and joins a later one that is not', async () => {
    const warnings = catchWarnings();
    const { update } = begin();
    closing(openMmv('app', { ...options, metrics: { total: counter({ item: 1 }) } }));
    update();
    update();
    expect(await host.values('mmv.app.total')).toBe('0');
    const { total } = closing(openMmv('app', options)).metrics;
    await expect.poll(() => update() && total.get()).toBeGreaterThan(0n);
    expect(warnings).toEqual([expect.stringMatching(/updates are lost: .* was declared differently/)]);
  });

  test("its handle does not add to the instance that took a removed one's room", async () => {
    const { opener, cart } = begin();
    const { hits } = opener.metrics;
    hits.labels({ route: '/a' }).add(10);
    expect(hits.remove({ route: '/cart' })).toBe(true);
    hits.labels({ route: '/b' }).add(20);
    cart.add();
    hits.remove({ route: '/a' });
    cart.add(3);
    expect(await host.values('mmv.app.hits')).toEqual({ '/b': '20', overflow: '1', '/cart': '3' });
  });
});

test('a lock whose holder died is taken over, then freed', () => {
  const word = Int32Array.of(1);
  expect(withLock(word, () => word[0])).toBe(3);
  expect(word[0]).toBe(4);
});
