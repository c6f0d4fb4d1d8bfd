import type { Findings } from '../../extract/diagnosis.js';
import type { PublishedMetric, PublishedValue } from '../../series/publish.js';
import { printable } from '../../model/text.js';
import { formatTable, type Cell } from '../table.js';
import { NO_LINES, ownLabels, type Totals } from './totals.js';

const BAR_WIDTH = 30;
const MAX_SERIES_SHOWN = 50;
const MAX_TEXT_SHOWN = 200;

export function formatReport({ metrics, counts = NO_LINES }: Totals, findings: Findings): string {
  const table = formatTable(['Metric', 'Labels', 'Value', 'Units'], metrics.flatMap(rowsOf));
  const summary = `${counts.lines} ${counts.lines === 1 ? 'line' : 'lines'}, ${counts.unmatched} unmatched, ${counts.skipped} skipped`;
  return `${table}${[summary, ...describe(findings)].map(printable).join('\n')}\n`;
}

function rowsOf(metric: PublishedMetric): Cell[][] {
  const values = metric.values();
  if (values.length === 0) return [[metric.name, '', 'no value', '']];
  const isBuckets = values.every(({ labels }) => 'instid' in labels && 'le' in labels);
  const width = isBuckets ? values.findIndex(({ labels }) => labels.le === '+Inf') + 1 : 1;
  const shown = values.slice(0, MAX_SERIES_SHOWN * width);
  const bars = isBuckets ? barsOf(shown, width) : [];
  const rows = shown.map((instance, index): Cell[] => [
    index === 0 ? metric.name : '',
    ownLabels(instance)
      .map(([name, value]) => `${name}=${shorten(value)}`)
      .join(' '),
    rounded(instance.value),
    bars[index] ?? (metric.units === 'none' ? '' : metric.units),
  ]);
  const hidden = (values.length - shown.length) / width;
  return hidden > 0 ? [...rows, ['', `and ${hidden} more; see --json`, '', '']] : rows;
}

/** Buckets are cumulative; each bar shows what its bucket adds to the one before. */
function barsOf(buckets: readonly PublishedValue[], width: number): string[] {
  const sizes = buckets.map(
    ({ value }, at) => Number(value) - (at % width === 0 ? 0 : Number(buckets[at - 1]?.value)),
  );
  const largest = sizes.reduce((most, size) => Math.max(most, size), 1);
  return sizes.map((size) => '█'.repeat(Math.ceil((BAR_WIDTH * size) / largest)));
}

/** Hides the noise that adding many doubles leaves in the last digits. */
function rounded(value: number | bigint): number | bigint {
  return typeof value === 'bigint' || Number.isInteger(value) ? value : Number(value.toPrecision(12));
}

function shorten(text: string): string {
  return text.length > MAX_TEXT_SHOWN ? `${text.slice(0, MAX_TEXT_SHOWN)}...` : text;
}

function describe({ skipped, unfed, unmatched }: Findings): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
  return [
    ...section(
      'Skipped values:',
      skipped.map(
        ({ metric, count, text, number }) =>
          `${metric}: ${count}, such as "${shorten(text)}" on line ${number}`,
      ),
    ),
    ...section(
      'Metrics that no line fed:',
      unfed.map(({ metric, number, reason }) => `${metric}: ${reason} (line ${number})`),
    ),
    ...section(
      'Sample lines that fed no metric:',
      unmatched.flatMap(({ number, line, reasons }) => [
        `line ${number}: ${shorten(line)}`,
        ...reasons.map((reason) => `  ${shorten(reason)}`),
      ]),
    ),
  ];
}
