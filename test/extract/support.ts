import { expect } from 'vitest';
import { checkSpec } from '../../src/extract/check-spec.js';
import { Extractor } from '../../src/extract/extractor.js';
import { LineSplitter } from '../../src/lines/splitter.js';

export function extractorFor(spec, options = {}) {
  expect(checkSpec(spec)).toEqual([]);
  return new Extractor(spec, { source: 'file', ...options });
}

/** Gives a stream the whole input and works until none is left. */
export function feed(stream, input) {
  const splitter = new LineSplitter(stream.push);
  splitter.push(Buffer.from(input));
  splitter.end();
  while (stream.work());
  return stream;
}

export function extract(spec, input, options) {
  const extractor = extractorFor(spec, options);
  feed(extractor.open(), input);
  return extractor;
}

export const instancesOf = (extractor, name) =>
  extractor.metrics.find((metric) => metric.name === name).values();

/** Each metric's value, or its values by instance name. */
export const totals = ({ metrics }) =>
  Object.fromEntries(
    metrics.map(({ name, instanceDomain, values }) => [
      name,
      instanceDomain
        ? Object.fromEntries(values().map(({ name, value }) => [name, value]))
        : values()[0]?.value,
    ]),
  );

export const saved = (extractor) => JSON.parse(JSON.stringify(extractor.snapshot()));
