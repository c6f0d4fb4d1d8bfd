import { NEWLINE } from '../../lines/splitter.js';
import { parseTemplate } from '../formats/template.js';
import type { RecordReader } from '../reader.js';
import type { Span } from '../records/backlog.js';
import { lineOf, rawTextOf } from '../records/text.js';
import type { Slice } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { bounds, compileLayout, viewOf } from './layout.js';
import { templateOutline } from './outlines.js';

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
  const used = fields.flatMap(({ name }, piece) => (usesAll || written.includes(name) ? [piece] : []));
  const outline = templateOutline(template);
  const fit = outline && compileLayout(outline, { bounds: new Set(used), decimals: new Set() });
  if (!fit) return undefined;

  const groups = fields.map((): string | undefined => undefined);
  let current: { span: Span; view: DataView; text: string; limit: number } | undefined;
  return {
    take(span, at, slice) {
      if (!span.isPlain) return at;
      if (current?.span !== span)
        current = {
          span,
          view: viewOf(span.bytes),
          text: rawTextOf(span),
          limit: span.bytes.lastIndexOf(NEWLINE) + 1,
        };
      const { view, text, limit } = current;
      for (let end; at < limit && !slice.isFull && (end = fit(view, at)) >= 0; at = end) {
        for (const piece of used) groups[piece] = text.slice(bounds[2 * piece], bounds[2 * piece + 1]);
        reader.read(lineOf(text, at, end), end - at, slice, 1, undefined, groups);
      }
      return at;
    },
  };
}
