import type { Cause, Findings } from '../../extract/diagnosis.js';
import type { PublishedMetric, PublishedValue } from '../../series/publish.js';
import { printable } from '../../model/text.js';
import { formatTable, type Cell } from '../table.js';
import { NO_LINES, ownLabels, type Totals } from './totals.js';

const BAR_WIDTH = 30;
const MAX_SERIES_SHOWN = 50;
const MAX_TEXT_SHOWN = 200;

export function formatReport({ metrics, counts = NO_LINES }: Totals, findings: Findings): string {
  if (metrics.length === 0) return `${describeFields(findings).map(printable).join('\n')}\n`;
  const table = formatTable(['Metric', 'Labels', 'Value', 'Units'], metrics.flatMap(rowsOf));
  const summary = `${plural(counts.lines, 'line')}${findings.records < counts.lines ? ` in ${plural(findings.records, 'record')}` : ''}, ${counts.unmatched} unmatched, ${counts.skipped} skipped`;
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

const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

function section(title: string, lines: readonly string[]): string[] {
  return lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line}`)] : [];
}

const causeLine = ({ count, reason, line }: Cause): string => `${count}, from line ${line}: ${reason}`;

function describe(findings: Findings): string[] {
  const { metrics } = findings;
  return [
    ...section(
      'Rows that fed each metric, and why others did not:',
      metrics.flatMap(({ name, fed, missed }) => [
        `${name}: ${plural(fed, 'row')}`,
        ...missed.map((cause) => `  not ${causeLine(cause)}`),
      ]),
    ),
    ...section(
      'Skipped values:',
      metrics.flatMap(({ name, skipped }) =>
        skipped
          ? [
              `${name}: ${skipped.count}, such as "${skipped.text}" on line ${skipped.line}`,
              ...(skipped.hint ? [`  ${skipped.hint}`] : []),
            ]
          : [],
      ),
    ),
    ...describeRecords(findings),
  ];
}

function describeFields(findings: Findings): string[] {
  const { records, rows } = findings;
  return [
    `${plural(records, 'record')}. There are no metrics yet; their value and by can name these fields.`,
    ...rows.flatMap(({ line, fields }) =>
      section(
        `A row from line ${line}:`,
        fields.length > 0
          ? fields.map(([name, text]) => `${name}: ${text}`)
          : ['no fields; add match or format'],
      ),
    ),
    ...describeRecords(findings),
  ];
}

function describeRecords({ unread, samples, errors, warnings }: Findings): string[] {
  return [
    ...section('Records and rows that reached no metric:', unread.map(causeLine)),
    ...section(
      'Sample lines that fed no metric:',
      samples.flatMap(({ line, text, reasons }) => [
        `line ${line}: ${text}`,
        ...reasons.map((reason) => `  ${reason}`),
      ]),
    ),
    ...section(
      'Expressions that failed:',
      errors.map(
        ({ where, count, line, message }) =>
          `${where}: ${plural(count, 'time')}, first on line ${line}: ${message}`,
      ),
    ),
    ...section(
      'Warnings:',
      warnings.map(({ line, message }) => `line ${line}: ${message}`),
    ),
  ];
}
