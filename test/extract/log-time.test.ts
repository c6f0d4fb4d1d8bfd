import { expect, onTestFinished, test, vi } from 'vitest';
import { compileLogTime } from '../../src/extract/fields/log-time.js';

function readAll(format, options, texts) {
  const read = compileLogTime(format, { timezone: 'UTC', ...options });
  return texts
    .map(read)
    .map((ms) => (ms === undefined ? ms : new Date(ms).toISOString().replace('.000', '')));
}

test.each([
  ['iso8601', '2024-02-29T23:59:58Z', '2024-02-29T23:59:58Z'],
  ['iso8601', '2024-03-01 05:30:00,250+05:30', '2024-03-01T00:00:00.250Z'],
  ['iso8601', '2024-03-01t00:00:00.123456789 -07', '2024-03-01T07:00:00.123Z'],
  ['iso8601', '2016-12-31T23:59:60Z', '2017-01-01T00:00:00Z'],
  ['clf', '17/May/2015:10:05:03 -0130', '2015-05-17T11:35:03Z'],
  ['clf', '[17/MAY/2015:10:05:03 +0000]\r', '2015-05-17T10:05:03Z'],
  ['syslog', 'Mar  7 04:05:06', '2020-03-07T04:05:06Z'],
  ['unix', '1700000000.5', '2023-11-14T22:13:20.500Z'],
  ['unix_ms', '1446249499322', '2015-10-30T23:58:19.322Z'],
  ['yyyy/MM/dd HH:mm:ss', '2011/02/22 21:50:30', '2011-02-22T21:50:30Z'],
  ['yyMMdd H:mm:ss', '080401  0:08:01', '2008-04-01T00:08:01Z'],
  ['EEE MMM dd HH:mm:ss.SSS yyyy', 'Wed Oct 11 14:32:52.123456 2000', '2000-10-11T14:32:52.123Z'],
  ["MMMM d, yyyy 'at' h:mm a", 'July 4, 2021 at 12:05 AM', '2021-07-04T00:05:00Z'],
  ['(dd.MM.yyyy) hh a Z', '(04.07.2021) 12 pm +0100', '2021-07-04T11:00:00Z'],
])('%s reads %j', (format, text, expected) => {
  expect(readAll(format, { year: 2020 }, [text])).toEqual([expected]);
});

test.each([
  ['iso8601', ['', '-', '2023-02-29T00:00:00Z', '2024-13-01T00:00:00Z', '2024-01-01T24:00:00Z']],
  ['iso8601', ['0001-01-01T00:00:00Z', '0099-01-01T00:00:00Z', '2024-01-01T00:00:00+25:00']],
  ['clf', ['17/Mai/2015:10:05:03 +0000', '00/May/2015:10:05:03 +0000', '31/Apr/2015:10:05:03 +0000']],
  ['unix', ['', ' ', '-1', '0x10', 'Infinity', '1446249499322']],
])('%s has no time for %j', (format, texts) => {
  expect(readAll(format, {}, texts)).toEqual(texts.map(() => undefined));
});

test.each([
  ['%Y-%m-%d', 'unknown part "Y"'],
  ['rfc3339', 'unknown part "r"'],
  ['yyyy-mm-dd HH:mm', 'gives the minute twice'],
  ['HH:mm:ss', 'needs a month and a day'],
  ["MM-dd 'T", 'not closed'],
  ['MM-dd hh:mm', 'AM or PM'],
])('the pattern %s is refused', (format, message) => {
  expect(() => compileLogTime(format)).toThrow(RangeError);
  expect(() => compileLogTime(format)).toThrow(message);
});

test('an unknown timezone is refused', () => {
  expect(() => compileLogTime('clf', { timezone: 'Mars/Olympus' })).toThrow(
    'unknown timezone "Mars/Olympus"',
  );
});

test("a line's own offset wins over the timezone", () => {
  expect(readAll('iso8601', { timezone: '+09:00' }, ['2024-01-01 09:00', '2024-01-01 09:00Z'])).toEqual([
    '2024-01-01T00:00:00Z',
    '2024-01-01T09:00:00Z',
  ]);
});

test('the hour that comes twice is placed by the line before', () => {
  const clocks = ['01:30:00', '01:59:59', '01:00:01', '01:59:58', '01:00:02', '01:30:00', '02:00:00'];
  const utc = ['05:30:00', '05:59:59', '06:00:01', '05:59:58', '06:00:02', '06:30:00', '07:00:00'];
  const texts = clocks.map((clock) => `2023-11-05 ${clock}`);
  expect(readAll('iso8601', { timezone: 'America/New_York' }, texts)).toEqual(
    utc.map((clock) => `2023-11-05T${clock}Z`),
  );
});

test('a time in the skipped hour keeps the old offset', () => {
  expect(readAll('iso8601', { timezone: 'Europe/Paris' }, ['2023-03-26 02:30', '2023-03-26 03:31'])).toEqual([
    '2023-03-26T01:30:00Z',
    '2023-03-26T01:31:00Z',
  ]);
});

test('syslog crosses New Year, with a straggler', () => {
  const texts = ['Dec 31 23:59:58', 'Jan  1 00:00:01', 'Dec 31 23:59:59', 'Feb 29 00:00:00'];
  expect(readAll('syslog', { year: 2023 }, texts)).toEqual([
    '2023-12-31T23:59:58Z',
    '2024-01-01T00:00:01Z',
    '2023-12-31T23:59:59Z',
    '2024-02-29T00:00:00Z',
  ]);
});

test('with no year given, a log does not start in the future', () => {
  vi.setSystemTime('2025-01-03T12:00:00Z');
  onTestFinished(() => vi.useRealTimers());
  expect(readAll('syslog', {}, ['Dec 30 10:00:00'])).toEqual(['2024-12-30T10:00:00Z']);
  expect(readAll('syslog', {}, ['Jan  3 10:00:00'])).toEqual(['2025-01-03T10:00:00Z']);
});

test('a few wrong dates half a year away leave the year of the rest', () => {
  for (const wrong of [['Jul 12'], ['Jul 11'], ['May 10', 'Sep 10']]) {
    const read = compileLogTime('syslog', { year: 2023, timezone: 'UTC' });
    const times = ['Jan 10', ...wrong, 'Jan 10', 'Jan 11'].map((date, at) => read(`${date} 12:00:0${at}`));
    expect(times.slice(-2).map((time) => new Date(time).getUTCFullYear())).toEqual([2023, 2023]);
  }
});
