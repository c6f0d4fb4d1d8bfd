// The only ways in which a sample's text reaches the rules: as a plain name, or as an escaped literal.
import { printable } from '../model/text.js';

const MAX_NAME_LENGTH = 48;
const MAX_FIELD_LENGTH = 120;
/** PCP and Prometheus have their own use for these labels. */
const RESERVED_LABELS = /^(hostname|domainname|machineid|instname|instid|agent|userid|groupid|le|quantile)$/;

/** The lower-case words of `request.bytesSent`, `HTTPStatus` or `%util`. */
export function wordsIn(name: string): string[] {
  const spaced = name
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .replace(/(?<=[A-Za-z])\(s\)/g, 's')
    .replace(/[kKMG]i?B(?![a-z])|^MB(?!ytes)/g, (unit) => ` ${unit.toLowerCase()} `)
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, '$1$3 $2$4');
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

/** A name that a command, a metric or a label can have. */
export function plainName(text: string, fallback: string): string {
  const words = wordsIn(text.replaceAll('%', ' percent ').replace(/\/s\b/, ' per sec'));
  const name = words.join('_').slice(0, MAX_NAME_LENGTH).replace(/_$/, '');
  return /^[a-z]/.test(name) ? name : [fallback, name].filter(Boolean).join('_');
}

export function labelName(field: string): string {
  const name = plainName(field, 'label');
  return RESERVED_LABELS.test(name) ? `${name}_name` : name;
}

/** Other fields are left alone, so that the printed rules can neither hide anything nor drive a terminal. */
export function isUsableField(name: string): boolean {
  const isShown = printable(name) === name && !/[\p{Cf}\p{Cs}\ufffd]/u.test(name);
  return isShown && name.length <= MAX_FIELD_LENGTH && /\p{L}/u.test(name) && name !== '__proto__';
}

/** A regex for this very text, in printable ASCII. */
export function literal(text: string): string {
  return text
    .replace(/[\\^$.*+?()[\]{}|]/g, String.raw`\$&`)
    .replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** An expression that gives this field. */
export function expressionFor(field: string): string {
  return /^[A-Za-z]\w*$/.test(field) ? `$${field}` : `field(${JSON.stringify(field)})`;
}

/** For the key `columns`, which takes no name twice. */
export const columnNames = (names: readonly string[]): string[] =>
  madeDistinct(names.map((name) => (isUsableField(name) ? name : 'column')));

/** Numbers the names that come again. */
export function madeDistinct(names: readonly string[]): string[] {
  const taken = new Set<string>();
  return names.map((name) => {
    let free = name;
    for (let number = 2; taken.has(free); number++) free = `${name}_${number}`;
    taken.add(free);
    return free;
  });
}
