import { expect } from 'vitest';
import { checkSpec } from '../../src/extract/spec/check-spec.js';
import { Diagnosis } from '../../src/extract/diagnosis.js';
import { Parser } from '../../src/extract/parser.js';
import { LineSplitter } from '../../src/lines/splitter.js';
import { threadCpuMs } from '../../src/os/thread-time.js';
import { checkSnapshot } from '../../src/series/snapshot.js';
import { SeriesStore } from '../../src/series/store.js';

/** A store with a parser of its own. Each `work` of an input that it opens reaches the totals at once. */
export function extractorFor(spec, { origin = 'file', saved = undefined, ...options } = {}) {
  expect(checkSpec(spec).filter(({ severity }) => severity !== 'warning')).toEqual([]);
  const store = new SeriesStore(
    { metrics: spec.metrics, origin },
    { ...options, saved: saved && checkSnapshot(saved) },
  );
  const parser = new Parser(spec, { cpuMs: threadCpuMs, ...options, remembered: store.remembered });
  const open = (opening) => {
    const input = parser.open(opening);
    const work = input.work.bind(input);
    input.work = (pace) => {
      const more = work(pace);
      store.apply(parser.takeDelta());
      return more;
    };
    return input;
  };
  return Object.assign(store, { parser, open });
}

/** Gives an input the whole text and works until none is left. */
export function feed(input, text) {
  const splitter = new LineSplitter(input.push);
  splitter.push(Buffer.from(text));
  splitter.end();
  while (input.work());
  input.endRecord();
  while (input.work());
  return input;
}

export function extract(spec, input, options) {
  const extractor = extractorFor(spec, options);
  feed(extractor.open(), input);
  return extractor;
}

export function diagnose(spec, input) {
  const inspect = new Diagnosis(spec);
  extract(spec, input, { inspect });
  return inspect.findings();
}

export const count = (more) => ({ type: 'count', ...more });
export const sum = (value, more) => ({ type: 'sum', value, ...more });

export const plain = ({ id, name, labels, value }) => ({ id, name, labels, value });

export const instancesOf = (extractor, name) =>
  extractor.metrics
    .find((metric) => metric.name === name)
    .values()
    .map(plain);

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
