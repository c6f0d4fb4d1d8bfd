import { prefixesOf } from '../../model/metric.js';
import { kindOf } from '../../series/kinds/index.js';
import { checkMetric } from './check-metric.js';
import { compileLogTime } from '../fields/log-time.js';
import {
  checkField,
  checkPattern,
  fieldsWith,
  refusal,
  type KnownFields,
  type SpecProblem,
} from './problems.js';
import type { ExtractionSpec } from './spec.js';

export type { SpecProblem };

/** Everything that is wrong with a well-typed spec. The engine takes only specs for which this is empty. */
export function checkSpec(spec: ExtractionSpec): SpecProblem[] {
  const fields = fieldsWith(formatFields(spec), spec.match);
  return [
    ...checkTables(spec),
    ...checkPattern(['match'], spec.match),
    ...checkTime(spec, fields),
    ...checkNames(spec),
    ...Object.entries(spec.metrics).flatMap(([name, metric]) =>
      checkMetric(name, metric, fields).map((problem) => ({
        ...problem,
        path: ['metrics', name, ...problem.path],
      })),
    ),
  ];
}

function formatFields({ format, columns }: ExtractionSpec): KnownFields {
  return columns ?? (format ? 'any' : []);
}

function* checkTables({ format, columns, header, skip }: ExtractionSpec): Generator<SpecProblem> {
  yield* checkPattern(['header'], header);
  if (format === 'columns' && !columns && header === undefined) {
    const hint = 'add columns: [first, second, ...], or header: with a regex for the line that names them';
    yield { path: ['format'], message: 'nothing names the columns', hint };
  }
  for (const [key, value] of Object.entries({ columns, header, 'skip.tables': skip?.tables })) {
    if (value === undefined || format === 'columns') continue;
    yield { path: key.split('.'), message: `${key} is only for tables`, hint: 'add format: columns' };
  }
  if (columns?.length === 0) {
    yield { path: ['columns'], message: 'columns is empty', hint: 'name each column, from the left' };
  }
  for (const [index, name] of columns?.entries() ?? []) {
    if (columns?.indexOf(name) === index) continue;
    yield { path: ['columns', index], message: `two columns are named "${name}"`, hint: 'rename one' };
  }
  for (const [key, count] of Object.entries(skip ?? {})) {
    if (count === undefined || (Number.isInteger(count) && count >= 0)) continue;
    const message = `cannot skip ${count} ${key}`;
    yield { path: ['skip', key], message, hint: `use a whole number, as in skip: { ${key}: 1 }` };
  }
}

function* checkTime({ time }: ExtractionSpec, fields: KnownFields): Generator<SpecProblem> {
  if (!time) return;
  yield* checkField(['time', 'field'], time.field, fields);
  try {
    compileLogTime(time.format, { timezone: 'UTC' });
  } catch (error) {
    yield refusal(['time', 'format'], error);
  }
}

/** Names must stay apart in PCP's tree, and in Prometheus, where a dot becomes an underscore. */
function* checkNames({ metrics }: ExtractionSpec): Generator<SpecProblem> {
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
