// Metrics are public. A field becomes a label only if its name says that it is a kind of thing, or names a table's
// rows, and none of its values looks like an address, a person, an id or free text.
import { anyOf, distinctIn, isNumbered, type Column, type Table } from './columns.js';
import { bestOf, shareOf } from './sample.js';

export const LEVELS =
  'silly|trace|debug|verbose|info|notice|note|warn|warning|err|error|severe|crit|critical|alert|emerg|fatal|panic';
export const METHODS = 'GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS';
const STATES = 'yes|no|up|down|unknown|ok|running|stopped|failed|active|inactive|enabled|disabled';
const OPERATIONS = 'connect|disconnect|query|read|write|create|update|delete';

const MAX_CATEGORIES = 100;
const MAX_LABEL_LENGTH = 64;
const MAX_KIND_WORDS = 3;
const MAX_NAME_WORDS = 4;
const KNOWN_VALUES = new RegExp(`^(?:${LEVELS}|${METHODS}|${STATES}|${OPERATIONS})$`, 'i');
const A_STATE = new RegExp(`^(?:${STATES})$`, 'i');
export const A_LEVEL = new RegExp(`^(?:${LEVELS})$`, 'i');
/** Parts of addresses and ids. */
const PRIVATE_SIGNS = [
  /@/,
  /:\/\/|[?=]/,
  /\d+\.\d+\.\d+\.\d+/,
  /::|(?:[\da-fA-F]{2,4}:){3}/,
  /(?=[a-fA-F]{0,7}\d)[\da-fA-F]{8}/,
  /\d{6}|\d{3}[ -]\d{4}/,
  /\.(?:com|org|net)$/,
  /\/home\/./,
];
const FULL_NAME = /^\p{Lu}\p{Ll}+(?:[ ,]+\p{Lu}[\p{Ll}.]+)*$/u;

const isPrivateWord = anyOf(`
  user users username usr uname ruser euser owner login logname account acct author customer client member person
  employee patient who by from to sender recipient rcpt email mail phone tel mobile first last surname firstname lastname
  address addr ip ipv4 ipv6 mac host hostname peer remote src dst street city zip postcode lat lon latitude longitude
  id ids uid gid pid ppid tid tgid sid uuid guid ssn card session token key secret password auth cookie serial group`);
const isFreeTextWord = anyOf(
  'msg message text description comment note title subject query args cmdline url uri referer agent',
);
const isLevelWord = anyOf('level lvl loglevel levelname severity priority');
const isCategoryWord = anyOf(`
  status state stat code result outcome method verb program service app application component module logger subsystem
  unit identifier facility type kind event action operation op category stream protocol proto scheme env environment
  region zone queue job backend frontend route handler phase operstate fstype netid arch architecture`);
const isNumberedThing = anyOf('cpu processor core node gpu index');
const isCommandWord = anyOf('command cmd comm');
const isFillerWord = anyOf('name');

/** Whether it may be part of a metric's name or a label. */
export const isPublicText = (text: string): boolean =>
  text.length <= MAX_LABEL_LENGTH && !PRIVATE_SIGNS.some((sign) => sign.test(text));

const isPhrase = (text: string, most: number): boolean => text.split(/\s+/).length > most;

function holdsKinds(column: Column): boolean {
  // A number in a path, as in /orders/17, is an id.
  const isKind = (text: string): boolean =>
    isPublicText(text) && !isPhrase(text, MAX_KIND_WORDS) && !/.\/\d+(\/|$)/.test(text);
  return distinctIn(column) <= MAX_CATEGORIES && column.values.every(isKind);
}

/** The word that says what the field is: `service` in `service.name`. */
const headOf = ({ words }: Column): string | undefined => words.findLast((word) => !isFillerWord(word));

export function levelColumn({ columns }: Table): Column | undefined {
  const byName = (column: Column): boolean =>
    isLevelWord(headOf(column)) && (column.words.length === 1 || column.words.some(anyOf('log severity')));
  const byValue = ({ given }: Column): boolean =>
    shareOf(given, (text) => A_LEVEL.test(text) || text === 'LOG') >= 0.8;
  const candidates = columns.filter(
    (column) =>
      holdsKinds(column) && (byName(column) || (byValue(column) && !isFreeTextWord(headOf(column)))),
  );
  return bestOf(candidates, (column) => column.values.length + (byName(column) ? 0.5 : 0));
}

/** The fields that sort rows into a few kinds, those that most rows have first. */
export function categoryColumns({ columns }: Table): Column[] {
  const isCategory = (column: Column): boolean =>
    isNumbered(column)
      ? column.given.every((text) => KNOWN_VALUES.test(text))
      : (isCategoryWord(headOf(column)) || column.given.every((text) => A_STATE.test(text))) &&
        !isFreeTextWord(headOf(column)) &&
        !column.words.some(isPrivateWord);
  return columns
    .filter((column) => column.given.length > 0 && isCategory(column))
    .filter(holdsKinds)
    .sort((a, b) => b.values.length - a.values.length || a.words.length - b.words.length);
}

/** Whether a column's values could each be the name of a thing, such as a device. */
function namesThings({ name, words, values, given }: Column): boolean {
  if (
    words.some((word) => isPrivateWord(word) || isFreeTextWord(word)) ||
    values.some((text) => isPhrase(text, MAX_NAME_WORDS))
  )
    return false;
  if (isNumberedThing(name.toLowerCase())) return given.every((text) => /^\w+$/.test(text));
  // A program's name is public, but its arguments are not.
  if (words.some(isCommandWord) && values.some((text) => text.includes(' '))) return false;
  const person = words.every(isFillerWord) ? FULL_NAME : /^\p{Lu}\p{Ll}+ \p{Lu}\p{Ll}+$/u;
  const isName = (text: string): boolean =>
    /^\d{1,4}:$/.test(text) || (/^\/|\p{L}/u.test(text) && !/^[.-]?\d[\d.,-]* ?\S{0,4}$/.test(text));
  return (
    shareOf(given, isName) >= 0.8 &&
    shareOf(given, isPublicText) > 0.3 &&
    shareOf(given, (text) => person.test(text)) <= 0.5
  );
}

/** The field that tells apart the rows of one reading, of which there are `things`. */
export function keyColumn({ rows, columns }: Table, things: number): Column | undefined {
  const texts = columns.filter(
    (column) => namesThings(column) && !(isNumbered(column) && rows > 9 && distinctIn(column) === 1),
  );
  // Without a header, one of several columns of words is as likely to be an owner as anything.
  const candidates = texts.filter(
    (column) =>
      (!isNumbered(column) || texts.length === 1 || column === columns.at(-1)) &&
      column.values.length >= 0.8 * rows &&
      (distinctIn(column) >= 0.8 * things || column.words.some(isCommandWord)),
  );
  return bestOf(
    candidates,
    (column) => distinctIn(column) + (/mount|command|cmd|name/i.test(column.name) ? 0.5 : 0),
  );
}

/** Whether several rows could have the same key, as processes of one command do. */
export const isSharedKey = (column: Column): boolean =>
  column.words.some(isCommandWord) || isCategoryWord(headOf(column));

/** An `unless` for the rows whose key has an address or an id in it, as the mount point of a container has. */
export function privateRows({ field, values }: Column): Record<string, string> | undefined {
  const signs = PRIVATE_SIGNS.filter((sign) => values.some((text) => sign.test(text)));
  return signs.length > 0 ? { [field]: `.*(?:${signs.map(({ source }) => source).join('|')}).*` } : undefined;
}

export const hasMessage = ({ columns }: Table): boolean =>
  columns.some((column) => isFreeTextWord(headOf(column)));
