import { printable } from '../../model/text.js';

const NARROWEST = 30;

/** `lead` and then `text`. On a terminal, long text is broken at spaces; in a pipe it stays one line, for grep. */
export function hanging(lead: string, text: string): string {
  const room = process.stdout.isTTY ? process.stdout.columns - lead.length : 0;
  const safe = printable(text);
  const parts =
    room >= NARROWEST ? safe.match(new RegExp(`\\S.{0,${room - 1}}(?= |$)|\\S{${room}}`, 'gu')) : null;
  return (
    printable(lead) + (parts ?? [safe]).map((part) => part.trimEnd()).join(`\n${' '.repeat(lead.length)}`)
  ).trimEnd();
}

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** A time in seconds since the epoch, by the local clock, with how long ago it was. */
export function formatTime(seconds: number): string {
  const age = Math.max(0, Math.floor(Date.now() / 1000) - seconds);
  const units = Object.entries({ day: 86_400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, length]) => age >= 2 * length) ?? ['second', 1];
  // Swedish dates are ISO 8601.
  return `${new Date(1000 * seconds).toLocaleString('sv')} (${plural(Math.floor(age / size), unit)} ago)`;
}
