import type { DeltaBuilder } from '../../series/delta.js';
import type { RecordReader } from '../reader.js';
import type { Span } from '../records/backlog.js';
import { joinsLines } from '../records/joiner.js';
import { needsRows } from '../rows/command-rows.js';
import type { Slice } from '../slice.js';
import type { ExtractionSpec } from '../spec/spec.js';
import { CountingShortcut } from './counting.js';
import { layoutFinderFor } from './format-layouts.js';
import { templateShortcut } from './template-fields.js';

/** A quicker way through the usual lines, which leaves in a slice just what the reader would. */
export interface Shortcut {
  /** Adds the lines from `at` to the slice, until it is full or one is odd, and says where that starts. */
  take(span: Span, at: number, slice: Slice): number;
}

export function shortcutFor(
  spec: ExtractionSpec,
  reader: RecordReader,
  delta: DeltaBuilder,
): Shortcut | undefined {
  const hasMatch = Object.values(spec.metrics).some(({ match }) => match !== undefined);
  const needsText = hasMatch || needsRows(spec) || (spec.header ?? spec.multiline) !== undefined;
  const findLayout = needsText ? undefined : layoutFinderFor(spec);
  if (findLayout) return new CountingShortcut(spec, findLayout, reader, delta);
  return joinsLines(spec) ? undefined : templateShortcut(spec, reader);
}
