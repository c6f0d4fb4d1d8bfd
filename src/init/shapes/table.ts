import { wordsOf } from '../../extract/formats/table.js';
import { columnOf, distinctIn, type Table } from '../columns.js';
import { gaugesIn, withoutRepeats } from '../gauges.js';
import { categoryColumns, keyColumn } from '../labels.js';
import { measureOf } from '../measures.js';
import { rulesForReadings, type Readings } from '../metrics.js';
import { isUsableField } from '../names.js';
import type { MetricDraft, Rules } from '../rules.js';
import { sampleOf, type Sample, type SampleKind } from '../sample.js';
import { namesIn, splitAligned, splitAtBlanks, withoutCutSizes } from '../tables/cells.js';
import { standsOut, isRuler, layoutOf, patternsFor, type Layout, type Part } from '../tables/layout.js';
import { timeKey } from '../times.js';

/** Outside the tables. A file with more is a log that has a few tables in it. */
const MAX_KINDS_OF_LINE = { file: 6, run: 30, stream: 30 };
const BARE_RULER = String.raw`^ *[-=+][-=+| ]*$`;

/** Columns between blanks, under a line that names them. The tables must take up at least `least` of all lines. */
export function tablesWithHeaders(sample: Sample, least: number): Rules | undefined {
  // As in the details that ss prints below each row.
  const isDetail = (line: string): boolean => line.startsWith('\t');
  if (sample.kind !== 'run' || isDetail(sample.filled[0] ?? '') || !sample.filled.some(isDetail))
    return tablesIn(sample, least);
  const rules = tablesIn(sampleOf('run', sample.lines.filter((line) => !isDetail(line)).join('\n')), least);
  return rules && { ...rules, keys: { ...rules.keys, multiline: { continues: String.raw`^\t` } } };
}

function tablesIn({ lines, filled, kind }: Sample, least: number): Rules | undefined {
  const layout = layoutOf(lines);
  if (!layout) return undefined;
  const { parts, dressing, remarks } = layout;
  const readable = parts.filter((part) => {
    const tables = [splitAtBlanks(part.rows, namesIn(part)), splitAligned(part)?.table];
    const hasNumbers = tables.some((table) => table?.columns.some(measureOf));
    return hasNumbers || (kind === 'run' && (standsOut(part.header) || isRuler(part.below)));
  });
  const taken = readable.reduce((sum, { rows, times }) => sum + rows.length + times, 0);
  const others = new Set([...dressing, ...remarks].map((line) => line.replace(/[\d.\s]+/g, ' ')));
  const [first] = readable;
  if (
    !first ||
    taken < least * filled.filter((line) => !isRuler(line)).length ||
    others.size > MAX_KINDS_OF_LINE[kind]
  )
    return undefined;
  const header = [
    ...new Set(parts.map(({ regex }) => regex.source)),
    ...patternsFor(dressing, [...parts.flatMap(({ rows }) => rows), ...remarks]),
  ].join('|');
  const rules =
    parts.length + remarks.length > 1
      ? severalTables(layout, header, kind)
      : oneTable(first, header, kind, filled.indexOf(first.rows[0] ?? ''));
  // A log in columns, with no number to show, is better read as text.
  return rules.isState || rules.metrics.some(({ value }) => value) ? rules : undefined;
}

/** Whether a table has a column that matters which the other reading of it gets wrong, and no fewer of numbers. */
function readsBetter(table: Table, other: Table): boolean {
  const numbers = table.columns.filter(measureOf);
  const useful = [...numbers, ...categoryColumns(table), keyColumn(table, table.rows)];
  const known = new Set(other.columns.map(({ given }) => given.join()));
  return (
    numbers.length >= other.columns.filter(measureOf).length &&
    useful.some((column) => column && !known.has(column.given.join()))
  );
}

function oneTable(part: Part, header: string, kind: SampleKind, linesAbove: number): Rules {
  const names = namesIn(part);
  const table = withoutCutSizes(splitAtBlanks(part.rows, names));
  // To the rules, a blank line below the header would end the table.
  const isApart = part.below.trim() === '';
  const keys = { ...(isApart ? { skip: { rows: linesAbove } } : { header }), format: 'columns' } as const;
  const aligned = splitAligned(part);
  if (aligned && readsBetter(aligned.table, table))
    return rulesFor(
      aligned.table,
      { ...keys, columns: ['row'], match: aligned.match },
      timingOf(part, aligned.table, kind),
    );
  const namesItself = !isApart && !isRuler(part.below) && names.join() === wordsOf(part.header).join();
  return rulesFor(table, { ...keys, columns: namesItself ? undefined : names }, timingOf(part, table, kind));
}

/** The rules can name the columns of only one table, so here each header names its own, word by word. */
function severalTables({ parts, remarks }: Layout, header: string, kind: SampleKind): Rules {
  const tables = parts.map((part) => {
    const [words, names] = [wordsOf(part.header), namesIn(part)];
    const topic = words[0]?.endsWith(':') ? words[0] : undefined;
    const { rows, columns } = withoutCutSizes(splitAtBlanks(part.rows, names));
    const kept = columns.flatMap(({ name, values }) => {
      const field = words[names.indexOf(name)] ?? '';
      const isFound = words.indexOf(field) === names.indexOf(name) && isUsableField(field) && name !== topic;
      return isFound ? [{ ...columnOf(topic ? `${topic} ${name}` : name, values), field }] : [];
    });
    const table = { rows, columns: kept };
    return { part, table, words, names };
  });
  const isState = tables.every(({ part, table }) => timingOf(part, table, kind).isState);
  const each = tables.map(({ part, table, words, names }) => {
    const rules = rulesFor(table, {}, { ...timingOf(part, table, kind), isState });
    const elsewhere = new Set(parts.flatMap((other) => (other === part ? [] : wordsOf(other.header))));
    const own = words
      .slice(0, names.length)
      .find((word) => isUsableField(word) && !/\d/.test(word) && !elsewhere.has(word));
    const forThisTable = (metric: MetricDraft): MetricDraft =>
      own && (!metric.value || elsewhere.has(metric.value))
        ? { ...metric, when: { [own]: '.*', ...metric.when } }
        : metric;
    const [first, ...rest] = rules.metrics.map(forThisTable);
    const isShifted = names.some((name, at) => name.split(' ')[0] !== words[at]);
    return {
      ...rules,
      metrics: first ? [isShifted ? { ...first, note: 'shifted' as const } : first, ...rest] : [],
    };
  });
  return {
    keys: {
      // As a header of its own, a ruler would rename the columns.
      multiline: parts.some(({ below }) => isRuler(below)) ? { continues: BARE_RULER } : undefined,
      header,
      format: 'columns',
    },
    metrics: [...withoutRepeats(remarks.flatMap(gaugesIn)), ...each.flatMap(({ metrics }) => metrics)],
    isState,
    fields: each.flatMap(({ fields = [] }) => fields),
  };
}

function timingOf(part: Part, table: Table, kind: SampleKind): Readings {
  const clock = table.columns.slice(0, 2).find(({ values }) => /^\d[\d-]*T?\d*:\d\d:/.test(values[0] ?? ''));
  const isOneRowEachTime =
    table.columns.every((column) => measureOf(column) ?? timeKey([column])) ||
    (kind === 'stream' && part.times === 1);
  const times = clock ? distinctIn(clock) : isOneRowEachTime ? table.rows : part.times;
  return { isState: kind === 'run' || (kind === 'file' && times === 1 && !clock), times };
}

function rulesFor(table: Table, keys: Rules['keys'], readings: Readings): Rules {
  const rules = rulesForReadings(table, keys, readings);
  // df names its unit once, in the first of three columns.
  const first = table.columns.find(({ name }) => /^(1[KMG]|1024)-blocks$/.test(name))?.name;
  if (!first) return rules;
  const unit = `${/[MG]/.exec(first)?.[0] ?? 'K'}byte`;
  const isSize = (name: string): boolean => name === first || /^(Used|Avail)/.test(name);
  return {
    ...rules,
    metrics: rules.metrics.map((metric) =>
      isSize(metric.name) ? { ...metric, name: metric.name.replace(first, 'size'), unit } : metric,
    ),
  };
}
