// The keys that turn a command's lines into metrics. A key that is declared here reaches `ExtractionSpec` under the
// same name, and `checkSpec` says whether it makes sense.
import * as z from 'zod';
import { checkSpec } from '../../extract/spec/check-spec.js';
import { FORMATS, type ExtractionSpec } from '../../extract/spec/spec.js';
import { METRIC_TYPES, type MetricSpec } from '../../series/metric-spec.js';
import { checkPosixClass } from './check-habits.js';
import { defined } from './defined.js';
import type { KeyPath } from './document.js';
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

const metric = keys({
  type: oneOf(METRIC_TYPES).describe('What is done with each line'),
  ...keys({
    help: text.describe("The metric's help text"),
    match: text.describe('A JavaScript regex that selects lines; its named groups become fields'),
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
  format: oneOf(FORMATS).describe('How a line splits into fields'),
  columns: listOf(text).describe('Column names, from the left'),
  header: text.describe('A regex for the line that starts a table'),
  skip: keys({ rows: integer, tables: integer })
    .partial()
    .describe('What to pass over at the start of a run'),
  match: text.describe('A JavaScript regex that selects lines; its named groups become fields'),
  time: keys({ field: text, format: text }).describe("Where import finds a line's time"),
  metrics: mapOf(metric).describe('Published as pipe.metrics.COMMAND.NAME'),
}).partial();

type RuleKeys = z.output<typeof ruleKeys>;

/** Undefined for a command without `metrics`. Its other keys are passed over. */
export function extractionOf(command: RuleKeys): ExtractionSpec | undefined {
  const { metrics, ...same } = pickRuleKeys(command);
  if (!metrics) return undefined;
  const specs = Object.entries(metrics).map(([name, given]) => [name, metricOf(given)] as const);
  return defined({ ...same, metrics: Object.fromEntries(specs) });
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
  for (const [path, regex] of regexesOf(command)) yield* checkPosixClass(path, regex);
}

function* regexesOf({ match, header, metrics = {} }: RuleKeys): Generator<[KeyPath, string | undefined]> {
  yield [['match'], match];
  yield [['header'], header];
  for (const [name, given] of Object.entries(metrics)) {
    yield [['metrics', name, 'match'], given.match];
    for (const key of ['when', 'unless'] as const) {
      for (const [field, regex] of Object.entries(given[key] ?? {}))
        yield [['metrics', name, key, field], regex];
    }
  }
}
