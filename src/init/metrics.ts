// Rows are of two sorts. Events, such as requests, are counted and added up. Readings, such as a disk's free space,
// are shown as they stand.
import { anyOf, distinctIn, isNumbered, type Column, type Table } from './columns.js';
import {
  categoryColumns,
  hasMessage,
  isPublicText,
  isSharedKey,
  keyColumn,
  levelColumn,
  privateRows,
} from './labels.js';
import { histogramOf, isNumber, measureOf, valueKeys, type Measure } from './measures.js';
import { expressionFor, labelName } from './names.js';
import type { MetricDraft, Rules } from './rules.js';
import type { SampleKind } from './sample.js';
import { timeKey } from './times.js';

const MAX_COUNTS = 5;
const MAX_MEASURES = 30;
/** Fewer numbers could rise by chance. */
const MIN_RISING = 10;
/** A field that fewer events have is left alone. */
const MIN_SHARE = 0.05;

/** A size or time that says how things stand, which it would be wrong to add up. */
const isLevelOfUse = anyOf(
  'used free available avail rss heap memory mem capacity limit uptime max min avg mean',
);

function byOf(column: Column, unnamed = 'kind'): MetricDraft['by'] {
  const label = isNumbered(column) ? unnamed : labelName(column.name);
  return label === column.field ? [label] : { [label]: column.field };
}

function measuresIn({ columns }: Table, others: readonly (string | undefined)[]): Measure[] {
  const depth = ({ column }: Measure): number => column.name.split(/[./]/).length;
  const all = columns
    .filter(({ name, field }) => !others.includes(field) && isPublicText(name))
    .flatMap((column) => measureOf(column) ?? []);
  const kept = new Set(all.toSorted((a, b) => depth(a) - depth(b)).slice(0, MAX_MEASURES));
  return all.filter((measure) => kept.has(measure));
}

const namesIn = ({ columns }: Table): string[] => columns.map(({ field }) => field);

/** For formats that can hold either sort of row. */
export function rulesForRows(table: Table, kind: SampleKind, keys: Rules['keys']): Rules {
  const isLog = kind !== 'run' || ((levelColumn(table) ?? hasMessage(table)) && timeKey(table.columns));
  return isLog ? rulesForEvents(table, keys) : rulesForReadings(table, keys, { isState: true });
}

export function rulesForEvents(table: Table, keys: Rules['keys']): Rules {
  const time = keys.time ?? timeKey(table.columns);
  const level = levelColumn(table);
  const common = {
    ...table,
    columns: table.columns.filter(({ given }) => given.length >= MIN_SHARE * table.rows),
  };
  const categories = categoryColumns(common)
    .filter((column) => column !== level)
    .slice(0, MAX_COUNTS);
  // A row without the label would not be counted.
  const fields =
    level && level.values.length < table.rows
      ? { level: `${expressionFor(level.name)} ?? 'none'` }
      : undefined;
  const by = level && (fields || level.name === 'level' ? ['level'] : { level: level.name });
  const couldBeTotals =
    !level && !hasMessage(table) && !categories.some(({ words }) => words.some(anyOf('method status')));
  const measures = measuresIn(common, [time?.field, level?.name, ...categories.map(({ name }) => name)])
    // In a log, a number with neither a name nor a unit is most likely an id.
    .filter(({ column, kind }) => !(level ?? categories[0]) || kind !== 'plain' || !isNumbered(column));
  const isReport = couldBeTotals && measures.some((measure) => !isOwn(measure) && onlyRises(measure.column));
  return {
    keys: { ...keys, time, fields: keys.fields ?? fields },
    metrics: [
      { name: 'records', type: 'count', by },
      ...categories.map((column): MetricDraft => ({
        name: `by ${isNumbered(column) ? 'kind' : column.name}`,
        type: 'count',
        by: byOf(column),
      })),
      ...measures.flatMap((measure) =>
        isReport && !isOwn(measure) ? reported(measure) : metricsForEvents(measure),
      ),
    ],
    isState: false,
    fields: namesIn(table),
  };
}

export function metricsForEvents(measure: Measure): MetricDraft[] {
  const { kind, column } = measure;
  const keys = valueKeys(measure);
  if (kind === 'plain' || column.words.some(isLevelOfUse)) return [{ ...keys, type: 'gauge' }];
  return kind === 'time' ? [histogramOf(measure)] : [{ ...keys, type: 'sum' }, histogramOf(measure)];
}

/** A size or time at the top of a record is nearly always that record's own, and no total. */
const isOwn = ({ kind, column }: Measure): boolean => kind !== 'plain' && !/\.|total/i.test(column.name);

/** For a log in which a program reports its running totals and its state. */
function reported(measure: Measure): MetricDraft {
  const isTotal = onlyRises(measure.column) && !measure.column.words.some(isLevelOfUse);
  return { ...valueKeys(measure), ...(isTotal ? { type: 'counter', note: 'counter' } : { type: 'gauge' }) };
}

function onlyRises(column: Column): boolean {
  const numbers = column.given.map(Number);
  const rises = numbers.every((number, at) => Number.isInteger(number) && number >= (numbers[at - 1] ?? 0));
  return rises && numbers.length >= MIN_RISING && distinctIn(column) > 1;
}

export interface Readings {
  readonly isState: boolean;
  /** How many times the sample shows each thing. */
  readonly times?: number;
  /** There can be only one row, which needs no label. */
  readonly isOneThing?: boolean;
}

export function rulesForReadings(
  table: Table,
  keys: Rules['keys'],
  { isState, times = 1, isOneThing }: Readings,
): Rules {
  const things = Math.round(table.rows / times);
  const time = isState ? undefined : timeKey(table.columns);
  const key = isOneThing ? undefined : keyColumn(table, things);
  const category = categoryColumns(table).find(
    (column) => column !== key && column.values.length === table.rows && !column.given.every(isNumber),
  );
  // Things that no label tells apart can be added up, if a run shows each once. The last row alone would mislead.
  // So are those of a table that happens to have one row now.
  const couldGrow =
    isState &&
    times === 1 &&
    !isOneThing &&
    table.columns.some((column) => !measureOf(column) && !isNumbered(column));
  const isCrowd = !key && (things > 1 || couldGrow);
  const measures =
    isCrowd && (!isState || times > 1) ? [] : measuresIn(table, [time?.field, key?.field, category?.field]);
  const isShared = isState && times === 1 && key && isSharedKey(key);
  const common = {
    type: 'gauge',
    aggregate: isCrowd || isShared ? 'sum' : undefined,
    by: key && byOf(key, 'name'),
    unless: key && privateRows(key),
  } as const;
  const rows: MetricDraft = {
    name: 'rows',
    ...(isState ? { type: 'gauge', aggregate: 'count' } : { type: 'count' }),
    ...(category
      ? { by: byOf(category) }
      : isShared && measures.length === 0 && { by: common.by, unless: common.unless }),
  };
  const isWorthCounting = measures.length === 0 || (times === 1 && (things > 1 || category));
  return {
    keys: { ...keys, time },
    metrics: [
      ...measures.map((measure) => ({ ...valueKeys(measure), ...common })),
      ...(isWorthCounting ? [rows] : []),
    ],
    isState,
    fields: namesIn(table),
  };
}
