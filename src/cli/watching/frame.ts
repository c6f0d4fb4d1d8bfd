import { printable } from '../../model/text.js';
import type { SourceStatus } from '../status/fetch.js';
import { hanging } from '../status/layout.js';
import type { SampledMetric } from './sample.js';

const HEAD: Row = ['Metric', 'Per second', 'Value', 'Units', 'Series'];

export interface Sample {
  /** On a clock that nobody can set. */
  readonly seconds: number;
  readonly status: SourceStatus;
  readonly metrics: readonly SampledMetric[];
}

/** The series comes last, since it may be long, and nobody knows how wide its characters are. */
type Row = readonly [metric: string, rate: string, value: string, units: string, series: string];

/** The lines for one moment, at most `height` of them. Rates need the sample before. */
export function formatFrame(now: Sample, before: Sample | undefined, height: number): string[] {
  const { name, state, reason, lines } = now.status;
  const elapsed = now.seconds - (before?.seconds ?? NaN);
  const pace = rateOf(lines, before?.status.lines, elapsed);
  const title = [
    `${name}: ${state}`,
    ...(pace === undefined ? [] : [`${formatNumber(pace)} lines a second`]),
  ];
  const top = [
    printable(`${new Date().toLocaleTimeString('sv')}  ${title.join(', ')}`),
    ...(state === 'ok' ? [] : hanging('', reason).split('\n')),
    '',
  ];
  if (now.metrics.length === 0)
    return [...top, printable(`It has no metrics. "pcp-pipe run ${name}" shows its lines.`)];
  const earlier = new Map(before?.metrics.map((metric) => [metric.name, metric]));
  const groups = now.metrics.map((metric) => rowsOf(metric, earlier.get(metric.name), elapsed));
  const room = Math.max(2, height - top.length - 1);
  const total = groups.reduce((sum, rows) => sum + rows.length, 0);
  if (total <= room) return [...top, ...align([HEAD, ...groups.flat()])];
  const shown = share(groups, room - 1);
  return [
    ...top,
    ...align([HEAD, ...shown]),
    `and ${total - shown.length} more; name a metric, or pipe this to see all`,
  ];
}

function rowsOf(metric: SampledMetric, before: SampledMetric | undefined, elapsed: number): Row[] {
  const { name, isCounter, units, values } = metric;
  if (values.size === 0) return [[name, '', 'no value', '', '']];
  const series = Array.from(values, ([instance, value]) => {
    // A series that is new has counted up from nothing.
    const rate = isCounter && before ? rateOf(value, before.values.get(instance) ?? 0, elapsed) : undefined;
    return { instance, value, rate };
  });
  // Buckets and quantiles of equal size keep the agent's order, as the sort is stable.
  series.sort((a, b) => (b.rate ?? 0) - (a.rate ?? 0) || Number(b.value) - Number(a.value));
  return series.map(({ instance, value, rate }, at) => [
    at === 0 ? name : '',
    rate === undefined ? '' : formatNumber(rate),
    formatNumber(value),
    units === 'none' ? '' : units,
    instance,
  ]);
}

/** Undefined for a counter that has been set back to zero. */
function rateOf(
  value: number | bigint,
  before: number | bigint | undefined,
  elapsed: number,
): number | undefined {
  if (before === undefined || value < before) return undefined;
  const isExact = typeof value === 'bigint' && typeof before === 'bigint';
  return (isExact ? Number(value - before) : Number(value) - Number(before)) / elapsed;
}

/** Each metric gives its next busiest row in turn, so that one with many series hides no other. */
function share(groups: readonly Row[][], room: number): Row[] {
  const shown = groups.map((): Row[] => []);
  for (let rank = 0, left = room; left > 0; rank++) {
    for (const [at, rows] of groups.entries()) {
      const row = rows[rank];
      if (row && left-- > 0) shown[at]?.push(row);
    }
  }
  return shown.flat();
}

function align(rows: readonly Row[]): string[] {
  const widths = HEAD.map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  const pad = (cell: string, at: number): string => {
    if (at === HEAD.length - 1) return cell;
    return at === 1 || at === 2 ? cell.padStart(widths[at] ?? 0) : cell.padEnd(widths[at] ?? 0);
  };
  return rows.map((row) => printable(row.map(pad).join('  ')).trimEnd());
}

function formatNumber(value: number | bigint): string {
  const isWhole = typeof value === 'bigint' || Math.abs(value) >= 1000;
  return value.toLocaleString('en', isWhole ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 4 });
}
