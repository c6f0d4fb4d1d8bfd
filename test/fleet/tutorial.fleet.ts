import { expect, test } from 'vitest';
import { hasProgram } from '../support/programs.js';
import { TUTORIAL, canFollowTutorial, followTutorial } from '../support/tutorial.js';

const blockOf = (language) => TUTORIAL.split(`\`\`\`${language}\n`)[1].split('```')[0];

test.skipIf(!canFollowTutorial || !hasProgram('prometheus'))(
  "the tutorial's scrape and query give Prometheus a rate of errors",
  { timeout: 300_000 },
  async () => {
    const host = await followTutorial(TUTORIAL.split(/^## \d+\. Clean up/m)[0]);
    await host.write('/run/prometheus.yml', blockOf('yaml').replace('15s', '1s'));
    await host.sh(
      'prometheus --config.file=/run/prometheus.yml --storage.tsdb.path=/run/tsdb >/dev/null 2>&1 &',
    );
    const rates = async () => {
      const ask = 'curl -sf --data-urlencode query@- http://localhost:9090/api/v1/query';
      const { result } = JSON.parse(await host.sh(ask, blockOf('promql'))).data;
      return result.map(({ metric, value }) => [metric.level, Number(value[1]) > 0]);
    };
    await expect.poll(rates, { interval: 500, timeout: 60_000 }).toEqual([['error', true]]);
  },
);
