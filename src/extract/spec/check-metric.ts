import { isLabelName } from '../../model/labels.js';
import { isMetricName } from '../../model/metric.js';
import { parseUnits } from '../../model/units.js';
import { OWN_KEYS, kindOf } from '../../series/kinds/index.js';
import { DEFAULT_MAX_SERIES, labelFields, labelNames, type MetricSpec } from '../../series/metric-spec.js';
import { checkRows } from './check-expression.js';
import {
  checkField,
  refusal,
  warning,
  withGroupsOf,
  type KnownFields,
  type Problems,
  type SpecProblem,
} from './problems.js';

const PMPROXY_LABELS = ['hostname', 'domainname', 'machineid', 'instname', 'instid'];
const PMCD_LABELS = ['agent', 'userid', 'groupid'];
const MAX_LABELS = 16;
const MAX_INSTANCES = 100_000;

/** Paths start within the metric. */
export function checkMetric(name: string, metric: MetricSpec, commandFields: KnownFields): SpecProblem[] {
  const { problems, fields } = checkRows(metric, withGroupsOf(commandFields, metric.match));
  const hint = 'use a letter, then letters, digits or _';
  return [
    ...(isMetricName(name) ? [] : [{ path: [], message: `"${name}" is not a metric name`, hint }]),
    ...problems,
    ...checkValue(metric, fields),
    ...checkUnit(metric),
    ...checkOwnKeys(metric),
    ...checkLabels(metric, fields),
    ...checkConditions(metric, fields),
    ...checkSeries(metric),
  ];
}

function* checkValue(metric: MetricSpec, fields: KnownFields): Problems {
  const { type, value, scale, integer } = metric;
  if (kindOf(metric).reads === 'nothing') {
    for (const [key, given] of Object.entries({ value, scale, integer })) {
      if (given === undefined) continue;
      const hint = 'remove it, or use type: sum to add up a field';
      yield { path: [key], message: `a count takes no ${key}, as it counts lines`, hint };
    }
    return;
  }
  if (value === undefined) {
    yield { path: ['type'], message: `a ${type} needs a value`, hint: 'add value: FIELD' };
  } else yield* checkField(['value'], value, fields);
  for (const [key, given] of kindOf(metric).reads === 'text' ? Object.entries({ scale, integer }) : []) {
    if (given === undefined) continue;
    yield { path: [key], message: `${key} is for numbers, and this metric counts`, hint: 'remove it' };
  }
  if (scale === undefined) return;
  if (!Number.isFinite(scale) || scale === 0) {
    yield { path: ['scale'], message: `cannot scale by ${scale}`, hint: 'use a factor such as 0.001' };
  } else if (integer && !Number.isInteger(scale)) {
    const message = `an integer cannot be scaled by ${scale}`;
    yield { path: ['scale'], message, hint: 'remove integer, or leave the scaling to unit' };
  }
}

function* checkUnit({ unit }: MetricSpec): Problems {
  try {
    if (unit !== undefined) parseUnits(unit);
  } catch (error) {
    yield refusal(['unit'], error);
  }
}

function* checkOwnKeys(metric: MetricSpec): Problems {
  for (const [key, owners] of Object.entries(OWN_KEYS)) {
    if (owners.includes(metric.type) || metric[key as keyof MetricSpec] === undefined) continue;
    yield {
      path: [key],
      message: `a ${metric.type} has no ${key}`,
      hint: `use type: ${owners.join(' or ')}`,
    };
  }
  yield* kindOf(metric).problems ?? [];
}

function* checkLabels(metric: MetricSpec, fields: KnownFields): Problems {
  const pairs = labelFields(metric);
  if (pairs.length > MAX_LABELS) {
    const message = `${pairs.length} labels are more than ${MAX_LABELS}`;
    yield { path: ['by'], message, hint: 'split the metric into several' };
  }
  for (const [index, [label, field]] of pairs.entries()) {
    const path = ['by', Array.isArray(metric.by) ? index : label];
    const hint = `give it another name, as in by: { my_label: ${JSON.stringify(field)} }`;
    yield* checkField(path, field, fields);
    if (!isLabelName(label)) {
      yield { path, message: `the label "${label}" must be a letter, then letters, digits or _`, hint };
    } else if (PMPROXY_LABELS.includes(label) || label === kindOf(metric).slots?.label) {
      yield { path, message: `the label "${label}" is reserved for pmproxy and Prometheus`, hint };
    } else if (pairs.findIndex(([other]) => other === label) < index) {
      yield { path, message: `"${label}" is listed twice`, hint: 'remove one' };
    } else if (PMCD_LABELS.includes(label)) {
      yield warning(path, `the label "${label}" hides pmcd's label of that name`, hint);
    }
  }
}

function* checkConditions(metric: MetricSpec, fields: KnownFields): Problems {
  for (const key of ['when', 'unless'] as const) {
    for (const field of Object.keys(metric[key] ?? {})) yield* checkField([key, field], field, fields);
  }
}

function* checkSeries(metric: MetricSpec): Problems {
  const { series, maxSeries = DEFAULT_MAX_SERIES } = metric;
  const { slots, mostSeries = Infinity } = kindOf(metric);
  const labels = labelNames(metric);
  if (labels.length === 0) {
    for (const [key, given] of Object.entries({ series, max_series: metric.maxSeries })) {
      if (given === undefined) continue;
      yield { path: [key], message: `${key} needs by`, hint: 'without by, a metric has one value' };
    }
    return;
  }
  const most = Math.min(mostSeries, Math.floor(MAX_INSTANCES / (slots?.values.length ?? 1)));
  if (!Number.isInteger(maxSeries) || maxSeries < 1 || maxSeries > most) {
    const hint = `set max_series from 1 to ${most}`;
    const path = [metric.maxSeries === undefined && slots ? slots.key : 'max_series'];
    yield { path, message: `this metric cannot have ${maxSeries} series`, hint };
  } else if (series && series.length > maxSeries) {
    const message = `${series.length} series are more than max_series`;
    yield { path: ['series'], message, hint: 'raise max_series' };
  }
  for (const [index, given] of series?.entries() ?? []) {
    if (Object.keys(given).sort().join() === labels.toSorted().join()) continue;
    const hint = `write { ${labels.map((label) => `${label}: ...`).join(', ')} }`;
    yield { path: ['series', index], message: 'a series must give each label of by, and no other', hint };
  }
}
