import { describe, expect, test } from 'vitest';
import { LineSplitter } from '../../src/lines/splitter.js';
import { count, diagnose, extract, extractorFor, feed, instancesOf, sum, totals } from './support.js';

const TEXTS = { fields: { text: 'line' }, metrics: { n: count({ by: ['text'] }) } };
const recordsOf = (spec, input) =>
  instancesOf(extract({ ...TEXTS, ...spec }, input), 'n').map(({ labels }) => labels.text);
const docker = (log, stream = 'stdout') =>
  `${JSON.stringify({ log, stream, time: '2025-01-01T00:00:00Z' })}\n`;
const cri = (tag, text, stream = 'stdout') => `2025-01-01T00:00:00Z ${stream} ${tag} ${text}\n`;

function push(input, text) {
  new LineSplitter(input.push).push(Buffer.from(text));
  while (input.work());
  return input;
}

describe('multiline', () => {
  test('keeps the blank lines within a record, and not those after it', () =>
    expect(recordsOf({ multiline: { start: '^S' } }, 'S a\n\n end\n\r\n\nS b\n\n')).toEqual([
      'S a\n\n end',
      'S b',
    ]));

  test('counts Python tracebacks by their last exception', () => {
    const traceback = (error) =>
      `Traceback (most recent call last):\n  File "a.py", line 1\n    f()\n${error}: no\n`;
    const chained = `${traceback('KeyError')}\nDuring handling of the above exception, another exception occurred:\n\n${traceback('OSError')}`;
    const log = [traceback('KeyError'), chained, '', traceback('KeyError')]
      .map((rest) => `2025-01-01 ERROR\n${rest}`)
      .join('');
    const extractor = extract(
      {
        multiline: { start: '^\\d{4}-' },
        match: '.*\\n(?<error>\\w+Error):',
        metrics: { n: count({ by: ['error'] }) },
      },
      log,
    );
    expect([totals(extractor).n, extractor.counts]).toEqual([
      { KeyError: 2, OSError: 1 },
      { lines: 23, unmatched: 1, skipped: 0 },
    ]);
  });

  test.each([
    [{ start: '^a' }, ['x\ny', 'a\n b', 'a']],
    [{ continues: '^ ' }, ['x', 'y', 'a\n b', '', 'a']],
    ['all', ['x\ny\na\n b\n\na']],
  ])('%j joins with LF', (multiline, records) => {
    expect([...new Set(records)]).toEqual(recordsOf({ multiline }, '\ufeffx\r\ny\r\na\r\n b\r\n\r\na\r\n'));
  });

  test('an open record waits for its timeout, and is not yet counted', () => {
    const extractor = extractorFor({ ...TEXTS, multiline: { start: '^a', timeoutMs: 50 } });
    const input = push(extractor.open(), 'a\n1\na\n2\n');
    expect([input.countedBytes, input.pendingBytes, input.recordTimeoutMs]).toEqual([4, 0, 50]);
    input.endRecord();
    push(input, '3\n');
    expect([input.countedBytes, Object.keys(totals(extractor).n)]).toEqual([8, ['a%0A1', 'a%0A2']]);
  });

  test.each([
    ['lines', 'x\n'.repeat(10_500), 10_503],
    ['bytes', `${'x'.repeat(100_000)}\n`.repeat(5), 8],
  ])('a record of too many %s is skipped once, and holds nothing back', (_, rest, lines) => {
    const extractor = extractorFor({ multiline: { start: '^a' }, metrics: { n: count() } });
    const input = push(extractor.open(), `a\na\n${rest}`);
    expect(input.countedBytes).toBe(4 + rest.length);
    feed(extractor.open({ midway: true, state: JSON.parse(JSON.stringify(input.state)) }), '\na\n');
    expect([totals(extractor).n, extractor.counts]).toEqual([
      2,
      { lines: lines + 1, unmatched: 0, skipped: 1 },
    ]);
  });

  test('all takes one line of 16 MiB, and no more', () => {
    const extractor = extractorFor({ multiline: 'all', format: 'json', metrics: { n: sum('n') } });
    for (const size of [2 ** 24, 2 ** 24 + 2])
      feed(extractor.open(), `{"pad":"${'x'.repeat(size - 16)}","n":7}`);
    expect([totals(extractor).n, extractor.counts]).toEqual([7, { lines: 2, unmatched: 0, skipped: 1 }]);
  });

  test('a start that never ends only ends the record before', () => {
    const extractor = extract(
      { multiline: { start: '^(a+)+$' }, metrics: { n: count() } },
      `a\n${'a'.repeat(99)}!\na\n`,
    );
    expect(totals(extractor).n).toBe(3);
  });

  test('work takes one record, or skips one without its expressions', () => {
    const extractor = extractorFor({
      ...TEXTS,
      multiline: { start: '^\\w' },
      if: "line[0] != 'b' || (() => { for (;;); })()",
    });
    const input = extractor.open();
    input.push(Buffer.from('a\n 1\nb\n 2\nc\n 3\nd\n'), 'lines');
    const steps = ['one', 'skip one', 'one'].map((pace) => {
      for (const { lines } = extractor.counts; extractor.counts.lines === lines;) input.work(pace);
      return [input.countedBytes, extractor.counts.skipped];
    });
    expect([steps, Object.keys(totals(extractor).n)]).toEqual([
      [
        [5, 0],
        [10, 1],
        [15, 1],
      ],
      ['a%0A%201', 'c%0A%203'],
    ]);
  });
});

describe('unwrap', () => {
  const inner = { format: 'json', metrics: { n: sum('ms', { by: ['stream', 'time'] }) } };
  const labelsOf = (extractor) =>
    instancesOf(extractor, 'n').map(({ labels, value }) => [labels.stream, labels.time, value]);

  test.each([
    ['cri', cri('P', '{"ms"') + cri('F', '{"ms":5,"time":"own"}', 'stderr') + cri('F', ':7}')],
    ['docker', docker('{"ms"') + docker('{"ms":5,"time":"own"}\r\n', 'stderr') + docker(':7}\n')],
  ])('%s joins the parts of each stream', (unwrap, log) => {
    const extractor = extract({ ...inner, unwrap }, `${log}stray\n`);
    expect(labelsOf(extractor)).toEqual([
      ['stderr', 'own', 5],
      ['stdout', '2025-01-01T00:00:00Z', 7],
    ]);
    expect(extractor.counts).toEqual({ lines: 4, unmatched: 1, skipped: 0 });
  });

  test('mends a character or a colour code that was cut in two', () => {
    const log = Buffer.from(cri('P', 'B\xc3') + cri('P', '\xa4r\x1b[3') + cri('F', '1m!'), 'latin1');
    expect(recordsOf({ unwrap: 'cri' }, log)).toEqual(['Bär!']);
  });

  test("keeps one stream's lines out of the other's record", () => {
    const log = docker('a\n', 'stderr') + docker('b\n') + docker(' 1\n', 'stderr') + docker('c');
    expect(recordsOf({ unwrap: 'docker', multiline: { start: '^\\S' } }, log).sort()).toEqual([
      'a\n 1',
      'b',
      'c',
    ]);
  });

  test('ends the record of a stream that is silent while the other is busy', () => {
    const at = (seconds, stream, text, tag = 'F') =>
      `2025-01-01T00:00:0${seconds}123456Z ${stream} ${tag} ${text}\n`;
    const extractor = extractorFor({ ...TEXTS, unwrap: 'cri', multiline: { start: '^\\S' } });
    const input = extractor.open();
    const countedAfter = (...lines) => {
      push(input, lines.join(''));
      return instancesOf(extractor, 'n').map(({ labels }) => labels.text);
    };
    const lines = [at('0.000', 'stderr', 'E'), at('0.900', 'stderr', ' 1'), at('1.500', 'stdout', 'a')];
    expect(countedAfter(...lines, at('1.600', 'stderr', ' 2', 'P'), at('3.000', 'stdout', ' b'))).toEqual([]);
    expect(countedAfter(at('3.100', 'stderr', '3'), at('4.000', 'stdout', ' c'))).toEqual([]);
    expect(countedAfter(at('4.200', 'stdout', ' d'))).toEqual(['E\n 1\n 23']);
  });

  test('a partial line has no timeout, and what waits stays under 1 MiB', () => {
    const extractor = extractorFor({ unwrap: 'cri', multiline: { start: '^a' }, metrics: { n: count() } });
    const input = extractor.open();
    for (const tag of 'FFFPPPPP') {
      push(input, ['stdout', 'stderr'].map((stream) => cri(tag, '\x01'.repeat(14_000), stream)).join(''));
      expect(Buffer.byteLength(JSON.stringify(input.state))).toBeLessThan(2 ** 20);
      expect(input.recordTimeoutMs).toBe(tag === 'F' ? 1000 : undefined);
    }
  });
});

describe('text', () => {
  const LATIN = Buffer.from('B\xe4r\nB\xf6r\n', 'latin1');
  const warningsOf = (input) => diagnose(TEXTS, input).warnings.map(({ message }) => message);

  test('is decoded as encoding says', () =>
    expect(recordsOf({ encoding: 'latin1' }, LATIN)).toEqual(['Bär', 'Bör']));

  test('from Windows keeps its euro signs and quotes', () =>
    expect(recordsOf({ encoding: 'windows-1252' }, Buffer.from('\x80 \x93x\x94\n', 'latin1'))).toEqual([
      '€ “x”',
    ]));

  test('loses colour codes that are written with colons', () =>
    expect(recordsOf({}, '\x1b[0;1;38:5:185ma\x1b[0m \x1b[38:2::1:2:3mb\x1b[m\x1b[K\n')).toEqual(['a b']));

  test('that is not UTF-8 is named', () => {
    expect(warningsOf(LATIN)).toEqual([expect.stringContaining('encoding: latin1')]);
    expect(warningsOf('Bär\n')).toEqual([]);
    for (const mark of ['\ufeff', '']) {
      expect(warningsOf(Buffer.from(`${mark}level=1\n`, 'utf16le'))).toEqual([
        expect.stringContaining('iconv'),
      ]);
    }
  });

  test('loses its colour codes, unless a regex names one', () => {
    const line = '\x1b[36mlevel\x1b[0m=info\n';
    const spec = { format: 'logfmt', metrics: { n: count({ by: ['level'] }) } };
    expect(totals(extract(spec, line)).n).toEqual({ info: 1 });
    for (const match of ['\\x1b', '\\[36m', '\\[[0-9;]*m', '\\[(?<colour>\\d+)m']) {
      expect(totals(extract({ metrics: { n: count({ match }) } }, line)).n).toBe(1);
    }
  });
});
