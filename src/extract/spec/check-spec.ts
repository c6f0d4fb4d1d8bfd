import { prefixesOf } from '../../model/metric.js';
import { kindOf } from '../../series/kinds/index.js';
import { quantityParser } from '../fields/quantities.js';
import { NAGIOS_FIELDS } from '../formats/nagios.js';
import { ENVELOPE_FIELDS } from '../records/containers.js';
import { checkRows } from './check-expression.js';
import { checkMetric } from './check-metric.js';
import { checkRecords } from './check-records.js';
import { checkRegex } from './check-regex.js';
import { checkTemplate, withTemplateOf } from './check-template.js';
import { checkTimeFormat } from './check-time.js';
import {
  checkField,
  warning,
  withGroupsOf,
  withNames,
  type KnownFields,
  type Problems,
  type SpecProblem,
} from './problems.js';
import { regexesOf, type ExtractionSpec } from './spec.js';

export type { SpecProblem };

/** Everything that is wrong with a well-typed spec. The engine takes only specs for which this has no error. */
export function checkSpec(spec: ExtractionSpec): SpecProblem[] {
  const unparsed = withGroupsOf(withTemplateOf(envelopeFields(spec), spec), spec.match);
  const { problems, fields } = checkRows(spec, withFormat(unparsed, spec));
  return [
    ...checkRecords(spec),
    ...checkTemplate(spec),
    ...[...regexesOf(spec)].flatMap(([path, source]) => [...checkRegex(path, source)]),
    ...(spec.parse === undefined ? [] : checkField(['parse'], spec.parse, unparsed)),
    ...problems,
    ...checkRemember(spec, fields),
    ...checkTime(spec, fields),
    ...checkNames(spec),
    ...checkNagiosUnits(spec),
    ...Object.entries(spec.metrics).flatMap(([name, metric]) =>
      checkMetric(name, metric, fields).map((problem) => ({
        ...problem,
        path: ['metrics', name, ...problem.path],
      })),
    ),
  ];
}

function envelopeFields({ unwrap }: ExtractionSpec): KnownFields {
  if (unwrap === 'journal') return { named: new Map(), others: 'text' };
  return withNames({ named: new Map() }, unwrap ? ENVELOPE_FIELDS : [], true);
}

function withFormat(fields: KnownFields, { format, columns }: ExtractionSpec): KnownFields {
  if (format === 'json') return { ...fields, others: 'any', hasJson: true };
  if (format === 'nagios') return { ...withNames(fields, NAGIOS_FIELDS, true), hasElement: true };
  if (columns) return withNames(fields, columns, true);
  return format ? { ...fields, others: fields.others ?? 'text' } : fields;
}

function* checkRemember({ remember }: ExtractionSpec, fields: KnownFields): Problems {
  if (!remember) return;
  if (remember.key !== undefined) yield* checkField(['remember', 'key'], remember.key, fields);
  if (remember.fields.length === 0) {
    yield {
      path: ['remember', 'fields'],
      message: 'fields is empty',
      hint: 'list the fields that later rows need',
    };
  }
  for (const [index, name] of remember.fields.entries()) {
    const path = ['remember', 'fields', index];
    if (name !== remember.key) yield* checkField(path, name, fields);
    else
      yield {
        path,
        message: `"${name}" is the key, so a row that lacks it finds nothing`,
        hint: 'remove one',
      };
  }
}

function* checkTime({ time }: ExtractionSpec, fields: KnownFields): Problems {
  if (!time) return;
  const path = ['time', 'format'];
  yield* checkField(['time', 'field'], time.field, fields);
  if (typeof time.format === 'string') return yield* checkTimeFormat(path, time.format);
  if (time.format.length === 0) yield { path, message: 'format is empty', hint: 'name one, such as iso8601' };
  for (const [index, format] of time.format.entries()) yield* checkTimeFormat([...path, index], format);
}

/** Only `value` comes with its unit, so a maximum of 5968 MB would pass for as many bytes. */
function* checkNagiosUnits({ format, fields, metrics }: ExtractionSpec): Problems {
  if (format !== 'nagios') return;
  for (const [name, metric] of Object.entries(metrics)) {
    const { value = '', unit, scale } = metric;
    const isBare = /^(warning|critical|min|max)$/.test(value) && !(value in { ...fields, ...metric.fields });
    if (!isBare || scale !== undefined || !quantityParser(unit)) continue;
    const hint = `add fields: { ${value}: "$${value}?.concat($unit)" }`;
    yield warning(
      ['metrics', name, 'value'],
      `a plugin's ${value} has no unit, so it is not converted to ${unit}`,
      hint,
    );
  }
}

/** Names must stay apart in PCP's tree, and in Prometheus, where a dot becomes an underscore. */
function* checkNames({ metrics }: ExtractionSpec): Problems {
  if (Object.keys(metrics).length === 0) {
    yield { path: ['metrics'], message: 'metrics is empty', hint: 'add one, such as lines: { type: count }' };
  }
  const owners = new Map<string, string>();
  for (const [name, metric] of Object.entries(metrics)) {
    const leaves = kindOf(metric).parts.map(({ suffix }) => (suffix ? `${name}.${suffix}` : name));
    const flat = leaves.map((leaf) => leaf.replaceAll('.', '_'));
    const other =
      prefixesOf(name).find((prefix) => Object.hasOwn(metrics, prefix)) ??
      flat.map((leaf) => owners.get(leaf)).find(Boolean);
    if (other) {
      yield { path: ['metrics', name], message: `"${name}" clashes with "${other}"`, hint: 'rename one' };
    }
    for (const leaf of flat) owners.set(leaf, name);
  }
}
