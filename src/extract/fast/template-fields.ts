import { parseTemplate } from '../formats/template.js';
import type { RecordReader } from '../reader.js';
import type { Span } from '../records/backlog.js';
import { lineOf, rawTextOf } from '../records/text.js';
import type { Slice } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { cellAt, ends, lineEnds, rowCount, startGrid, starts } from './grid.js';
import { compileLayout } from './layout.js';
import { templateLayout } from './format-layouts.js';

/** For rules that need a line's text: finds a template's fields among the bytes, and hands the reader those in use. */
export function templateShortcut(
  { template, ...rules }: ExtractionSpec,
  reader: RecordReader,
): { take(span: Span, at: number, slice: Slice): number } | undefined {
  if (template === undefined || Object.keys(rules.metrics).length === 0) return undefined;
  const written = JSON.stringify(rules);
  // `field(...)` can work a name out.
  const usesAll = /\bfield\b(?!")/.test(written.replace(/\\[nrt]/g, ' '));
  const { fields } = parseTemplate(template);
  const used = fields.flatMap(({ name }, value) => (usesAll || written.includes(name) ? [value] : []));
  const layout = templateLayout(template);
  const fit =
    layout &&
    compileLayout(
      layout,
      used.map((place) => ({ field: fields[place]?.name as string })),
    );
  if (!fit) return undefined;

  const groups = fields.map((): string | undefined => undefined);
  let current: { span: Span; text: string } | undefined;
  return {
    take(span, at, slice) {
      if (!span.isPlain) return at;
      if (current?.span !== span) current = { span, text: rawTextOf(span) };
      const { text } = current;
      while (!slice.isFull && (startGrid(span, slice.room), fit(at) > at)) {
        for (let row = 0; row < (rowCount[0] as number) && !slice.isFull; row++) {
          for (let column = 0; column < used.length; column++) {
            groups[used[column] as number] = text.slice(
              starts[cellAt(column, row)],
              ends[cellAt(column, row)],
            );
          }
          const end = lineEnds[row] as number;
          reader.read(lineOf(text, at, end), end - at, slice, 1, undefined, groups);
          at = end;
        }
      }
      return at;
    },
  };
}
