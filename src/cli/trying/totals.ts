import type { LineCounts } from '../../series/delta.js';
import type { PublishedMetric, PublishedValue } from '../../series/publish.js';

export const NO_LINES: LineCounts = { lines: 0, unmatched: 0, skipped: 0 };

export interface Totals {
  readonly metrics: readonly PublishedMetric[];
  readonly counts: Readonly<LineCounts> | undefined;
}

/** Without the labels that are only there for pmproxy. */
export function ownLabels({ labels }: PublishedValue): [name: string, value: string][] {
  return Object.entries(labels).filter(([name]) => name !== 'instid' && name !== 'instname');
}

export function formatJson({ metrics, counts = NO_LINES }: Totals): string {
  // Values are written by hand, because JSON.stringify cannot write a 64-bit integer.
  const entries = metrics.flatMap((metric) =>
    metric.values().map((instance) => {
      const labels = JSON.stringify(Object.fromEntries(ownLabels(instance)));
      return `{"name":"${metric.name}","labels":${labels},"value":${instance.value}}`;
    }),
  );
  return `{"metrics":[${entries.join(',')}],"lines":${counts.lines},"unmatched":${counts.unmatched}}\n`;
}
