import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../../scripts/private-pmcd.js';
import { daemon, textAt } from '../support/consumers.js';
import { tempFolder } from '../support/programs.js';

/** Scrapes a subtree of metrics. Gives a function that evaluates PromQL, to one number for each `hostname`. */
export async function startPrometheus(subtree, proxies, interval = '2s') {
  const folder = tempFolder();
  const address = `127.0.0.1:${await freePort()}`;
  const targets = proxies.map(({ port }) => `127.0.0.1:${port}`);
  const job = {
    job_name: 'pcp',
    scrape_interval: interval,
    params: { names: [subtree] },
    static_configs: [{ targets }],
  };
  writeFileSync(join(folder, 'prometheus.yml'), JSON.stringify({ scrape_configs: [job] }));
  daemon([
    'prometheus',
    `--config.file=${folder}/prometheus.yml`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${address}`,
  ]);
  return async (query) => {
    const answer = await textAt(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
    const results = answer ? JSON.parse(answer).data.result : [];
    return Object.fromEntries(
      results.map(({ metric, value }) => [metric.hostname ?? 'all', Number(value[1])]),
    );
  };
}
