// The keys that turn a command's lines into metrics. A key that is declared here reaches `ExtractionSpec` under the
// same name, and `checkSpec` says whether it makes sense.
import * as z from 'zod';
import { checkSpec } from '../../extract/spec/check-spec.js';
import { FORMATS, WRAPPERS, type ExtractionSpec } from '../../extract/spec/spec.js';
import { METRIC_TYPES, type MetricSpec } from '../../series/metric-spec.js';
import { defined } from './defined.js';
import type { Finding } from './findings.js';
import { checkAggregates, kindKeys } from './kind-keys.js';
import {
  boolean,
  duration,
  integer,
  keys,
  listOf,
  mapOf,
  number,
  oneOf,
  positiveInteger,
  text,
} from './scalars.js';

const MAX_COLUMNS = 1000;

const rowKeys = {
  each: text.describe('An expression for an array or object, each of whose elements becomes a row'),
  fields: mapOf(text).describe('New fields, each from a JavaScript expression in which $name is a field'),
  if: text.describe('An expression that keeps a row when it is true'),
};

const multiline = z.union(
  [
    z.literal('all'),
    keys({
      start: text.describe('A regex for the first line of a record'),
      continues: text.describe('A regex for each line that belongs to the one before'),
      timeout: duration.describe('The silence that ends a record; 1s, unless given'),
    }).partial(),
  ],
  'all, { start: REGEX } or { continues: REGEX }',
);

const remember = keys({
  key: text.describe('The field that related rows share; without it, a file or a run').optional(),
  fields: listOf(text).describe('A row that lacks one of these gets the last that was seen'),
  for: duration.describe('How long a key is kept; 1h, unless given').optional(),
});

const metric = keys({
  type: oneOf(METRIC_TYPES).describe('What is done with each row'),
  ...keys({
    help: text.describe("The metric's help text"),
    match: text.describe('A JavaScript regex that selects records; its named groups become fields'),
    ...rowKeys,
    value: text.describe('The field that holds the number'),
    scale: number.describe('Multiplies each value'),
    integer: boolean.describe('Keeps values as exact 64-bit integers'),
    unit: text.describe('Such as byte, Kbyte, sec, count or byte/sec'),
    ...kindKeys,
    by: z
      .union([listOf(text), mapOf(text)], 'a list of fields, or a mapping of label to field')
      .describe('Fields that make instances, or label name to field'),
    when: mapOf(text).describe('Field to a regex that its whole value must match'),
    unless: mapOf(text).describe('Field to a regex that its whole value must not match'),
    series: listOf(mapOf(text)).describe('Instances that exist at zero from the start'),
    max_series: positiveInteger.describe('Past this many instances, lines count under overflow'),
    expire: duration.describe('An instance that is idle for this long goes'),
  }).partial().shape,
});

export const ruleKeys = keys({
  encoding: text.describe('Such as latin1; UTF-8, unless given'),
  unwrap: oneOf(WRAPPERS).describe("Reads what a container printed out of its runtime's log"),
  multiline: multiline.describe('Joins lines into records'),
  format: oneOf(FORMATS).describe('How a record splits into fields'),
  separator: text.describe("The one character between CSV's cells; a comma, unless given"),
  parse: text.describe('A field to which format applies, in place of the whole record'),
  columns: listOf(text).describe('Column names, from the left'),
  header: text.describe('A regex for the line that starts a table'),
  skip: keys({ rows: integer, tables: integer })
    .partial()
    .describe('What to pass over at the start of a run'),
  match: text.describe('A JavaScript regex that selects records; its named groups become fields'),
  template: text.describe("The line's layout, written as nginx's log_format, with $name for each field"),
  ...rowKeys,
  remember: remember.describe('Carries fields from one row to later ones'),
  time: keys({
    field: text,
    format: z.union([text, listOf(text)], 'a time format, or a list of them'),
  }).describe("Where import finds a record's time"),
  metrics: mapOf(metric).describe('Published as pipe.metrics.COMMAND.NAME'),
}).partial();

type RuleKeys = z.output<typeof ruleKeys> & { readonly start?: unknown };

/** Undefined for a command without `metrics`. Its other keys are passed over. */
export function extractionOf(command: RuleKeys & { readonly journal?: object }): ExtractionSpec | undefined {
  const { metrics, multiline, remember, ...same } = pickRuleKeys(command);
  if (!metrics) return undefined;
  const specs = Object.entries(metrics).map(([name, given]) => [name, metricOf(given)] as const);
  return defined({
    ...same,
    ...(command.journal && { unwrap: 'journal' as const }),
    multiline:
      typeof multiline === 'object'
        ? defined({ start: multiline.start, continues: multiline.continues, timeoutMs: multiline.timeout })
        : multiline,
    remember: remember && defined({ key: remember.key, fields: remember.fields, forMs: remember.for }),
    metrics: Object.fromEntries(specs),
  });
}

function metricOf({ max_series, expire, ...same }: z.output<typeof metric>): MetricSpec {
  return defined({ ...same, maxSeries: max_series, expireMs: expire });
}

function pickRuleKeys(command: RuleKeys): RuleKeys {
  return Object.fromEntries(Object.entries(command).filter(([key]) => key in ruleKeys.shape));
}

/** What is wrong with a command's rules, once each key has the right type. */
export function* checkRuleKeys(command: RuleKeys): Generator<Finding> {
  const spec = extractionOf(command);
  if (!spec) {
    for (const key of Object.keys(pickRuleKeys(command))) {
      const hint = 'add metrics, or remove it: readers get every line';
      yield { path: [key], message: `${key} needs metrics`, hint };
    }
  } else if (spec.columns && spec.columns.length > MAX_COLUMNS) {
    const message = `there are over ${MAX_COLUMNS} columns`;
    yield { path: ['columns'], message, hint: 'the last takes the rest' };
  } else {
    yield* checkSpec(spec);
    yield* checkAggregates(command);
  }
  if (spec?.multiline === 'all' && typeof command.start !== 'object') {
    const message = 'multiline: all counts nothing until the command or the file ends';
    const hint = 'run the command on a schedule, or use multiline: { start: REGEX }';
    yield { path: ['multiline'], severity: 'warning', message, hint };
  }
}
