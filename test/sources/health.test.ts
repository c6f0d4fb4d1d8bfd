import { expect, onTestFinished, test, vi } from 'vitest';
import { Activity } from '../../src/sources/activity.js';
import { detailsOf } from '../../src/sources/details.js';
import { healthOf } from '../../src/sources/health.js';

const FOLLOWED = {
  action: { kind: 'follow' },
  start: { kind: 'always' },
  extraction: { metrics: { n: {} } },
};
const running = (kind) => ({ action: { kind: 'shell' }, start: { kind } });
const STANDING = { isWaiting: false, unreadBytes: 0, files: [] };

function sourceOf(command, commit = {}, rest = {}) {
  const activity = new Activity();
  activity.noteCommit({ notices: [], standing: STANDING, ...commit }, 1);
  return { command, activity, counts: { lines: 1 }, unreadBytes: 0, explain: vi.fn(), ...rest };
}
const stateOf = (source, laterMs = 0) => healthOf(source, undefined, Date.now() + laterMs).state;

test.each([
  [0, 0, 'ok'],
  [5, 4, 'ok'],
  [5, 5, 'idle'],
  [5000, 999, 'ok'],
  [5000, 1000, 'idle'],
])('of %i records, the last %i fed nothing: %s', (records, recordsSinceFed, state) => {
  expect(stateOf(sourceOf(FOLLOWED, { feeding: { records, recordsSinceFed } }))).toBe(state);
});

test('a MiB unread is behind, and state or ids that cannot be saved are failing', () => {
  expect(stateOf(sourceOf(FOLLOWED, {}, { unreadBytes: 2 ** 20 - 1 }))).toBe('ok');
  expect(stateOf(sourceOf(FOLLOWED, {}, { unreadBytes: 2 ** 20 }))).toBe('behind');
  expect(stateOf(sourceOf(FOLLOWED, {}, { stateFailure: 'full' }))).toBe('failing');
  expect(healthOf(sourceOf(FOLLOWED), 'full', 0).state).toBe('failing');
  expect(healthOf(sourceOf(FOLLOWED, {}, { counts: undefined }), 'full', 0).state).toBe('ok');
});

test('a loss is failing for five minutes', () => {
  const source = sourceOf(FOLLOWED, { notices: [{ message: 'lines may be lost', isFailure: true }] });
  expect([stateOf(source, 290_000), stateOf(source, 300_000)]).toEqual(['failing', 'ok']);
});

test.each([
  ['always', 'ok'],
  ['every', 'failing'],
])('with start %s, 30 s into the run after a failed one: %s', (kind, state) => {
  const source = sourceOf(running(kind));
  source.activity.noteEnding({ state: 'exited', status: 2 });
  source.activity.noteRun();
  source.activity.noteStdout(Buffer.from('up\n'));
  expect([stateOf(source), stateOf(source, 30_000)]).toEqual(['failing', state]);
  source.activity.noteEnding({ state: 'exited', status: 2, isVerdict: true });
  expect(stateOf(source)).toBe('ok');
});

test('output that stays cut within a line is taken for buffering', () => {
  const source = sourceOf(running('always'));
  source.activity.noteRun();
  source.activity.noteStdout(Buffer.from('one\ntw'));
  expect([stateOf(source), stateOf(source, 5000)]).toEqual(['ok', 'waiting']);
  source.activity.noteStdout(Buffer.from('o\n'));
  expect(stateOf(source, 5000)).toBe('ok');
});

test.each([
  'SECRET',
  'null',
  '{"records":"SECRET","metrics":[{"name":"n","fed":"SECRET"},{"name":"SECRET"}]}',
])("none of a worker's text becomes public: %s", (findings) => {
  const source = sourceOf(FOLLOWED, { findings, standing: { ...STANDING, problem: 'SECRET' } });
  const details = detailsOf(source, undefined, { mayRead: false, isRoot: false });
  expect(details.counts).toMatchObject({ records: 0, metrics: [{ name: 'n', fed: 0 }] });
  expect(JSON.stringify([details, healthOf(source, undefined, 0)])).not.toContain('SECRET');
});

test('a worker is asked for findings once a second at most, and never waited for', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const source = sourceOf(FOLLOWED);
  const awaits = () => detailsOf(source, undefined, { mayRead: true, isRoot: false }).awaitsWorker;
  expect([awaits(), awaits()]).toEqual([true, true]);
  source.activity.noteCommit({ notices: [], findings: '{}' }, 0);
  expect(awaits()).toBe(false);
  expect(source.explain).toHaveBeenCalledTimes(1);
  vi.advanceTimersByTime(1000);
  expect(awaits()).toBe(true);
  expect(source.explain).toHaveBeenCalledTimes(2);
});
