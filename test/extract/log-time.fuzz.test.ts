import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileLogTime } from '../../src/extract/fields/log-time.js';

const ZONES = ['UTC', 'America/New_York', 'Europe/London', 'Australia/Lord_Howe', 'Asia/Kathmandu'];
const CHANGES = [
  '2023-11-05T06:00Z',
  '2023-03-12T07:00Z',
  '2021-10-31T01:00Z',
  '2022-04-02T15:00Z',
  '2024-01-01',
];
const CLOCKS = new Map(
  ZONES.map((timeZone) => [
    timeZone,
    new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'medium' }),
  ]),
);

test('a log in local time with no year reads back, across clock changes and New Year', () => {
  const steps = fc.array(fc.integer({ min: 0, max: 1200 }), { minLength: 20, maxLength: 60 });
  fc.assert(
    fc.property(fc.constantFrom(...ZONES), fc.constantFrom(...CHANGES), steps, (timezone, change, steps) => {
      let ms = Date.parse(change) - 2 * 3_600_000;
      const times = steps.map((seconds) => (ms += seconds * 1000));
      const texts = times.map((time) => CLOCKS.get(timezone).format(time));
      const read = compileLogTime('MM-dd HH:mm:ss', { timezone, year: parseInt(texts[0]) });
      expect(texts.map((text) => read(text.slice('yyyy-'.length)))).toEqual(times);
    }),
  );
});

test('a damaged time is no time or a real one, never an exception', () => {
  const samples = fc.constantFrom(
    ['iso8601', '2024-02-29T23:59:58.5+01:00'],
    ['clf', '17/May/2015:10:05:03 +0000'],
    ['syslog', 'Mar  7 04:05:06'],
    ['unix', '1700000000.5'],
  );
  const damage = fc.oneof(fc.string({ unit: 'binary', maxLength: 2 }), fc.nat(99).map(String));
  fc.assert(
    fc.property(samples, fc.nat(26), damage, ([format, text], at, insert) => {
      const read = compileLogTime(format, { timezone: 'Europe/Paris' });
      const ms = read(text.slice(0, at) + insert + text.slice(at + insert.length));
      expect(ms === undefined || (ms >= 0 && ms < Date.UTC(10_000, 0))).toBe(true);
    }),
  );
});

test('any pattern compiles or is refused with advice', () => {
  const part = fc.oneof(fc.constantFrom('yyyy', 'HH', 'mm', 'Z', "'", ' ', '\\', '(', '['), fc.string());
  fc.assert(
    fc.property(fc.array(part, { maxLength: 5 }), (parts) => {
      try {
        expect(compileLogTime(`MM-dd ${parts.join('')}`)('no time')).toBeUndefined();
      } catch (error) {
        expect(String(error)).toMatch(/^RangeError: the time format/);
      }
    }),
  );
});
