import type { Problems } from './problems.js';
import type { ExtractionSpec } from './spec.js';

/** The keys that say where a record ends, and how it splits into fields. */
export function* checkRecords(spec: ExtractionSpec): Problems {
  yield* checkEncoding(spec.encoding);
  yield* checkMultiline(spec);
  yield* checkTables(spec);
  yield* checkSeparator(spec);
  yield* checkParse(spec);
}

function* checkEncoding(name: string | undefined): Problems {
  const path = ['encoding'];
  try {
    if (name === undefined || !new TextDecoder(name).encoding.startsWith('utf-16')) return;
    yield {
      path,
      message: 'lines cannot be found in UTF-16',
      hint: 'pipe it through iconv -f UTF-16 -t UTF-8',
    };
  } catch {
    yield {
      path,
      message: `unknown encoding "${name}"`,
      hint: 'use a name such as latin1, windows-1251 or shift_jis',
    };
  }
}

function* checkMultiline({ multiline, unwrap, format, parse }: ExtractionSpec): Problems {
  const path = ['multiline'];
  if (multiline === undefined) return;
  if (multiline !== 'all' && (multiline.start === undefined) === (multiline.continues === undefined)) {
    yield {
      path,
      message: 'multiline takes either start or continues',
      hint: "write multiline: { start: '^\\S' }",
    };
  } else if (multiline === 'all' && unwrap) {
    yield {
      path,
      message: "multiline: all cannot join a container's two streams",
      hint: 'use start or continues',
    };
  } else if (format === 'csv' && parse === undefined) {
    yield { path, message: 'CSV finds the ends of its own rows', hint: 'remove multiline' };
  }
}

function* checkTables({ format, columns, header, skip, parse }: ExtractionSpec): Problems {
  if (format === 'columns' && !columns && header === undefined && parse === undefined) {
    const hint = 'add columns: [first, second, ...], or header: with a regex for the line that names them';
    yield { path: ['format'], message: 'nothing names the columns', hint };
  }
  for (const [key, value] of Object.entries({ columns, header, 'skip.tables': skip?.tables })) {
    if (value === undefined || format === 'columns' || (format === 'csv' && key !== 'skip.tables')) continue;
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

function* checkSeparator({ format, separator }: ExtractionSpec): Problems {
  const path = ['separator'];
  if (separator === undefined) return;
  if (format !== 'csv') yield { path, message: 'separator is only for CSV', hint: 'add format: csv' };
  else if (!/^[^"\r\n]$/u.test(separator)) {
    const hint = 'use one character, but not a quote or a line end; a tab is "\\t", in double quotes';
    yield { path, message: `"${separator}" cannot separate cells`, hint };
  }
}

function* checkParse({ parse, format, columns, header, skip }: ExtractionSpec): Problems {
  const path = ['parse'];
  if (parse === undefined) return;
  if (!format) yield { path, message: 'parse needs a format', hint: 'add one, such as format: json' };
  const isTable = format === 'columns' || format === 'csv';
  if (isTable && (!columns || (header ?? skip?.tables) !== undefined)) {
    yield {
      path,
      message: 'a field holds one row, and no header',
      hint: 'give columns, and no header or skip.tables',
    };
  }
}
