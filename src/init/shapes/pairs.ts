import { columnOf } from '../columns.js';
import { isPublicText } from '../labels.js';
import { measureOf, valueKeys } from '../measures.js';
import { isUsableField, literal } from '../names.js';
import { rowCount, type MetricDraft, type Rules } from '../rules.js';
import { shareOf, type Sample } from '../sample.js';

/** With more keys than this, they become a label rather than a metric each. */
const MAX_NAMED = 80;
const MAX_LINE_LENGTH = 300;
const NUMBER = String.raw`-?\d[\d.,]*`;
const PAIR = /^\s*([^\s:=#][^:=]*?)\s*[:=]\s*(.*?)\s*$/;
const SPACED_PAIR = /^\s*([A-Za-z][^\s:=]*)\s+(-?[\d.]+)\s*$/;
/** What stands before the colon of a time in a row of a table. */
const ROW_WITH_CLOCK = /(^|\s)\d+$/;
const QUANTITY = new RegExp(String.raw`^(${NUMBER})( ?[%a-zA-Zµ]+)?(?: \(.*\))?$`);

/** `key: value`, `key = value` or `key value`, one to a line. */
export function pairs({ filled, kind }: Sample): Rules | undefined {
  const lines = filled.filter((line) => !line.startsWith('#')).map((line) => line.slice(0, MAX_LINE_LENGTH));
  const isSpaced = shareOf(lines, (line) => SPACED_PAIR.test(line)) === 1;
  const found = lines
    .map((line) => (isSpaced ? SPACED_PAIR : PAIR).exec(line))
    .filter((pair) => pair !== null)
    .filter(([, key = '']) => !ROW_WITH_CLOCK.test(key));
  const numeric = found.filter(([, , value = '']) => QUANTITY.test(value));
  if (found.length < 0.7 * lines.length || numeric.length < 0.15 * lines.length) return undefined;

  const values = new Map(numeric.map(([, key = '', value = '']) => [key, value]));
  const isState = kind === 'run' || (kind === 'file' && values.size > numeric.length / 2);
  const between = isSpaced ? String.raw`\s+` : String.raw`\s*[:=]\s*`;
  const metrics: MetricDraft[] = [...values].flatMap(([key, value]) => metricFor(key, value, between) ?? []);
  if (metrics.length === 0) return undefined;
  const isMany = metrics.length > MAX_NAMED && [...values.keys()].every(isPublicText);
  const kept = isMany
    ? labelledMetrics(
        between,
        numeric.some(([line]) => line.endsWith(' kB')),
      )
    : metrics.slice(0, MAX_NAMED);
  return { keys: {}, metrics: [...kept, rowCount(isState)], isState };
}

function labelledMetrics(between: string, hasSizes: boolean): MetricDraft[] {
  const match = String.raw`^\s*(?<name>[A-Za-z][\w./()-]*(?: [\w./()-]+){0,4})${between}(?<number>-?\d+(?:\.\d+)?)`;
  const value: MetricDraft = {
    name: 'value',
    type: 'gauge',
    match: String.raw`${match}\s*$`,
    value: 'number',
    by: ['name'],
  };
  return hasSizes ? [value, { ...value, name: 'size', match: `${match} kB$`, unit: 'Kbyte' }] : [value];
}

function metricFor(key: string, value: string, between: string): MetricDraft | undefined {
  if (!isUsableField(key) || !isPublicText(key)) return undefined;
  const [, number = '', unit = ''] = QUANTITY.exec(value) ?? [];
  // The kernel's kB are 1,024 bytes, though anywhere else they would be read as 1,000.
  const isKernel = unit === ' kB';
  const withUnit = unit && !isKernel ? measureOf(columnOf(key, [number + unit])) : undefined;
  const measure = withUnit ?? measureOf(columnOf(key, [number]));
  if (!measure) return undefined;
  const { scale, note, unit: known } = valueKeys(measure);
  const match = String.raw`^\s*${literal(key)}${between}(?<number>${NUMBER}${withUnit ? '(?: ?[%a-zA-Zµ]+)?' : ''})`;
  return {
    name: key,
    type: 'gauge',
    match,
    value: 'number',
    ...(isKernel ? { unit: 'Kbyte' } : { scale, unit: known, note }),
  };
}
