import { formatDuration } from '../../model/duration.js';
import type { MetricSpec, SpecProblem } from '../metric-spec.js';
import { LogBuckets } from '../sketches/log-buckets.js';
import type { Kind } from './kind.js';
import { windowed, type Windowed } from './window.js';

const DEFAULT_QUANTILES = [0.5, 0.95, 0.99];
const MOST_QUANTILES = 100;

export function quantile(spec: MetricSpec): Kind<Windowed<LogBuckets>> {
  const { quantiles = DEFAULT_QUANTILES, unit: units = 'none' } = spec;
  const shared = windowed(spec, {
    empty: () => new LogBuckets(),
    load: (saved) => LogBuckets.load(saved),
    answer: (sketch) => sketch.quantiles(quantiles),
  });
  return {
    ...shared,
    reads: 'amount',
    amountType: spec.integer ? 'i64' : 'double',
    subject: `Quantiles of ${spec.value} over the last ${formatDuration(shared.windowMs)}`,
    slots: { key: 'quantiles', label: 'quantile', values: quantiles.map(String), shape: { quantiles } },
    parts: [
      { type: 'double', semantics: 'instant', units, slotted: true, read: (total, now) => total.read(now) },
    ],
    problems: [...checkQuantiles(quantiles)],
  };
}

function* checkQuantiles(quantiles: readonly number[]): Generator<SpecProblem> {
  const hint = 'list shares from 0 to 1, such as quantiles: [0.5, 0.99]';
  if (quantiles.length === 0 || quantiles.length > MOST_QUANTILES) {
    yield { path: ['quantiles'], message: `there must be 1 to ${MOST_QUANTILES} quantiles`, hint };
    return;
  }
  for (const [index, share] of quantiles.entries()) {
    const path = ['quantiles', index];
    if (!(share >= 0 && share <= 1))
      yield { path, message: `the quantile ${share} is not from 0 to 1`, hint };
    else if (quantiles.indexOf(share) < index)
      yield { path, message: `${share} is listed twice`, hint: 'remove one' };
  }
}
