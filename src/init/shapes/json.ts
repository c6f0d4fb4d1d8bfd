import { isObject, parseDocument, textOf } from '../../extract/formats/json.js';
import { tableOf, type Row, type Table } from '../columns.js';
import { measureOf } from '../measures.js';
import { rulesForReadings, rulesForRows } from '../metrics.js';
import { expressionFor, isUsableField } from '../names.js';
import type { Rules } from '../rules.js';
import { bestOf, shareOf, type Sample } from '../sample.js';

const MAX_DEPTH = 6;
const MAX_ARRAYS = 100;
const MAX_ROWS = 5000;

/** The values that objects lead to, each under the name that the rules know it by. Arrays vary, so they are left out. */
export function* leavesOf(
  value: unknown,
  path: readonly string[] = [],
): Generator<[string, string | undefined]> {
  if (!isObject(value)) {
    const pointer = path.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
    yield [path.some((step) => /^\/|\./.test(step)) ? pointer : path.join('.'), textOf(value)];
  } else if (path.length < MAX_DEPTH) {
    for (const [step, inner] of Object.entries(value)) yield* leavesOf(inner, [...path, step]);
  }
}

const rowsOf = (items: readonly unknown[]): Row[] =>
  items
    .filter(isObject)
    .slice(0, MAX_ROWS)
    .map((item) => leavesOf(item));

/** One object on each line. */
export function jsonLines({ filled, kind }: Sample): Rules | undefined {
  const documents = filled.map(parseDocument);
  if (shareOf(documents, isObject) < 0.5) return undefined;
  return rulesForRows(tableOf(rowsOf(documents)), kind, { format: 'json' });
}

/** One document in all, which is the state of something. */
export function jsonDocument({ text, filled, kind }: Sample): Rules | undefined {
  const document = kind === 'stream' ? undefined : parseDocument(text.trim());
  const isLogOfOneLine = kind === 'file' && filled.length === 1 && isObject(document);
  if (!document || isLogOfOneLine) return undefined;
  const arrays = Array.isArray(document)
    ? [['record', document] as const]
    : Object.entries(document as Record<string, unknown>)
        .filter(
          (entry): entry is [string, unknown[]] =>
            Array.isArray(entry[1]) && isUsableField(entry[0]) && !/[./]/.test(entry[0]),
        )
        .slice(0, MAX_ARRAYS)
        .map(([name, items]) => [expressionFor(name), items] as const);
  const choices = [
    { each: undefined, table: tableOf(rowsOf([document])) },
    ...arrays.map(([each, items]) => ({ each, table: tableOf(rowsOf(items)) })),
  ];
  const numbersIn = ({ rows, columns }: Table): number => rows * (0.5 + columns.filter(measureOf).length);
  const best = bestOf(choices, ({ table }) => numbersIn(table));
  if (!best?.table.columns.length) return undefined;
  const keys = { multiline: 'all', format: 'json', each: best.each } as const;
  return rulesForReadings(best.table, keys, { isState: true, isOneThing: !best.each });
}
