import { formatDuration } from '../../model/duration.js';
import type { MetricSpec } from '../metric-spec.js';
import { HyperLogLog, hashText } from '../sketches/hyper-log-log.js';
import type { Kind } from './kind.js';
import { windowed, type Windowed } from './window.js';

/** How many different values came. Only their hashes leave the parser. */
export function distinct(spec: MetricSpec): Kind<Windowed<HyperLogLog>> {
  const shared = windowed(spec, {
    empty: () => new HyperLogLog(),
    load: (saved) => HyperLogLog.load(saved),
    answer: (sketch) => [sketch.estimate()],
  });
  const units = spec.unit ?? 'count';
  return {
    ...shared,
    reads: 'text',
    amountOf: hashText,
    amountType: 'u64',
    subject: `Different values of ${spec.value} in the last ${formatDuration(shared.windowMs)}`,
    startsAtZero: true,
    parts: [{ type: 'u64', semantics: 'instant', units, read: (total, now) => total.read(now) }],
  };
}
