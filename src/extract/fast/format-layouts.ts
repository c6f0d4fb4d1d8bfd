// For each format: the layout of the lines that are like one which its plain parser has just accepted.
import type { Scalars } from '../fields/fields.js';
import { separatorOf, splitCells } from '../formats/csv.js';
import { jsonParser, parseDocument } from '../formats/json.js';
import { logfmtParser } from '../formats/logfmt.js';
import { parseTemplate, type TemplateField } from '../formats/template.js';
import { cached } from '../rows/helpers.js';
import type { ExtractionSpec } from '../spec/spec.js';
import type { Layout } from './layout.js';
import { matchLayouts } from './match-layouts.js';
import { codeOfPieces, refuseHeader, type Piece } from './pieces.js';

export type LayoutFinder = (line: string, columns: readonly string[]) => Layout | undefined;

/** A key and its colon, a string, or another scalar. */
const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[\w.+-]+/gs;
const LOGFMT_PAIR = /( *[^\s="]+=)(?:("[^"\\]*(?:\\.[^"\\]*)*")|[^\s"]*)(?= |$)/gsy;

export function layoutFinderFor(spec: ExtractionSpec): LayoutFinder | undefined {
  const { template, format } = spec;
  const hasMatch = [spec, ...Object.values(spec.metrics)].some(({ match }) => match !== undefined);
  if (Number(hasMatch) + Number(template !== undefined) + Number(format !== undefined) > 1) return undefined;
  if (!format) {
    if (spec.skip) return undefined;
    if (template === undefined) return matchLayouts(spec);
    const layout = templateLayout(template);
    return layout && (() => layout);
  }
  if (format === 'json') return jsonLayout;
  if (format === 'logfmt') return logfmtLayout;
  if (format === 'columns') return columnsLayout;
  return format === 'csv' ? (line, columns) => csvLayout(line, columns, spec) : undefined;
}

function layoutOf(opening: string, pieces: readonly Piece[], placeOf: Layout['placeOf']): Layout | undefined {
  const code = codeOfPieces(opening, pieces);
  return code === undefined ? undefined : { code, placeOf };
}

function templateLayout(source: string): Layout | undefined {
  const { opening, fields } = parseTemplate(source);
  // Within quotes, a backslash may be the second of a pair.
  if (fields.some(({ literal, closing }) => closing && literal.startsWith('\\'))) return undefined;
  const ignored: Piece[] = fields.at(-1)?.literal === '' ? [] : [{ shape: 'text', literal: '' }];
  const pieces = [...fields.map(templatePiece), ...ignored];
  return layoutOf(opening, pieces, (field) => fields.findIndex(({ name }) => name === field));
}

function templatePiece({ literal, separators, closing }: TemplateField): Piece {
  if (closing?.mark === '"' && literal.startsWith('"')) return { shape: 'quoted', literal };
  const mayStopInList =
    literal !== '' && separators.some((separator) => separator.includes(literal.charAt(0)));
  return { shape: mayStopInList ? 'list' : 'text', literal, banned: closing?.mark };
}

interface Value extends Omit<Piece, 'literal'> {
  readonly start: number;
  readonly end: number;
}

function jsonLayout(line: string): Layout | undefined {
  if (!parseDocument(line)) return undefined;
  const values = [...line.matchAll(JSON_TOKEN)].flatMap(({ 0: token, 1: colon, index }): Value[] => {
    const end = index + token.length;
    if (!token.startsWith('"')) return [{ shape: 'json scalar', start: index, end }];
    return colon ? [] : [{ shape: 'json string', start: index + 1, end: end - 1 }];
  });
  return layoutAround(line, values, jsonParser);
}

function logfmtLayout(line: string): Layout | undefined {
  let read = 0;
  const values = Array.from(
    line.matchAll(LOGFMT_PAIR),
    ({ 0: pair, 1: key = '', 2: quoted, index }): Value => {
      const start = index + key.length;
      read = index + pair.length;
      return quoted
        ? { shape: 'quoted', start: start + 1, end: read - 1 }
        : { shape: 'text', stop: ' ', banned: '"', start, end: read };
    },
  );
  return read === 0 || /[^ ]/.test(line.slice(read)) ? undefined : layoutAround(line, values, logfmtParser);
}

/** The plain parser says which value each field is, when it is shown a line that has their numbers in their places. */
function layoutAround(
  line: string,
  values: readonly Value[],
  parserFor: (wanted: string[]) => (line: string) => Scalars | undefined,
): Layout | undefined {
  const opening = line.slice(0, values[0]?.start);
  const pieces = values.map(({ shape, stop, banned, end }, at) => ({
    shape,
    stop,
    banned,
    literal: line.slice(end, values[at + 1]?.start),
  }));
  const marks = pieces.map(
    ({ shape, literal }, at) => (shape === 'json scalar' ? `"#${at}"` : `#${at}`) + literal,
  );
  const probe = opening + marks.join('');
  const placeOf = (field: string): number => {
    const text = parserFor([field])(probe)?.[0];
    return text === undefined ? -1 : Number(/^#(\d+)$/.exec(String(text))?.[1]);
  };
  return layoutOf(opening, pieces, cached(placeOf));
}

function columnsLayout(line: string, columns: readonly string[]): Layout | undefined {
  const words = line.split(' ').filter(Boolean).length;
  const count = Math.min(words, columns.length);
  if (count === 0) return undefined;
  const last: Piece = { shape: 'column', literal: '', stop: words > count ? undefined : ' ' };
  const pieces = [...new Array<Piece>(count - 1).fill({ shape: 'column', literal: ' ' }), last];
  return layoutOf('', pieces, (field) => columns.slice(0, count).indexOf(field));
}

function csvLayout(line: string, columns: readonly string[], spec: ExtractionSpec): Layout | undefined {
  const separator = separatorOf(spec);
  const count = splitCells(line, separator)?.length ?? 0;
  if (count === 0 || /[\w"]/.test(separator) || (count > columns.length && !spec.columns)) return undefined;
  const last: Piece = { shape: 'cell', literal: '', stop: separator, banned: '"' };
  const pieces = [...new Array<Piece>(count - 1).fill({ ...last, literal: separator }), last];
  const layout = layoutOf('', pieces, (field) => columns.slice(0, count).indexOf(field));
  return layout && { ...layout, code: [refuseHeader(columns[0] ?? ''), layout.code] };
}
