import type { Fields } from '../fields/fields.js';
import type { Matcher } from '../fields/pattern.js';

const VARIABLE = /\$(?:\{(\w+)\}|(\w+))/g;
/** A whole directive, or its quoted pieces, as they stand in nginx.conf. */
const DIRECTIVE =
  /^\s*(?:log_format\s+\S+\s+(?:escape=\w+\s+)?)?((?:(?:'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")\s*)+);?\s*$/s;
const PIECE = /'((?:\\.|[^'\\])*)'|"((?:\\.|[^"\\])*)"/gs;
/** What nginx puts between the values of several upstreams. */
const LIST_SEPARATORS = [', ', ' : '];
const CONTEXT_LENGTH = 30;

/** One variable of a template, and the text after it. */
export interface TemplateField {
  readonly name: string;
  /** Empty for a final field, which takes the rest of the line. */
  readonly literal: string;
  /** Text that would be taken for the literal, but is part of a list. */
  readonly separators: readonly string[];
  /** For a field within quotes or brackets: the mark that closes them, the last field before it, and that one's literal from the mark on. */
  closing: undefined | { readonly mark: string; readonly field: number; readonly literal: string };
}

export interface Template {
  /** The text before the first field. */
  readonly opening: string;
  readonly fields: readonly TemplateField[];
  /** Variables that follow another at once, which then takes their text too. */
  readonly joined: readonly { readonly name: string; readonly to: string }[];
}

/** Reads the syntax of nginx's `log_format`. Any text is a template, though perhaps one without fields. */
export function parseTemplate(source: string): Template {
  const text = unquote(source).replace(/\\(["'\\t])/g, (_, code: string) => (code === 't' ? '\t' : code));
  const variables = [...text.matchAll(VARIABLE)];
  const fields: TemplateField[] = [];
  const joined: Template['joined'][number][] = [];
  let first: string | undefined;
  variables.forEach(({ 0: whole, 1: braced, 2: bare, index }, at) => {
    const own = (braced ?? bare) as string;
    if (first !== undefined) joined.push({ name: own, to: first });
    const name = (first ??= own);
    const literal = text.slice(index + whole.length, variables[at + 1]?.index);
    if (literal === '' && at + 1 < variables.length) return;
    const separators = name.startsWith('upstream_') ? LIST_SEPARATORS : [];
    fields.push({
      name,
      literal,
      closing: undefined,
      separators: separators.filter((mark) => !literal.startsWith(mark)),
    });
    first = undefined;
  });
  const opening = text.slice(0, variables[0]?.index);
  findClosings(opening, fields);
  return { opening, fields, joined };
}

function unquote(source: string): string {
  // Without one of these signs, the quotes are those of the line itself.
  const pieces = /^\s*log_format\s|;\s*$|'\s*\n\s*'/.test(source) ? DIRECTIVE.exec(source)?.[1] : undefined;
  if (pieces === undefined) return source.replace(/\n$/, '');
  return Array.from(pieces.matchAll(PIECE), ([, single, double]) => single ?? double).join('');
}

function findClosings(opening: string, fields: readonly TemplateField[]): void {
  const open: { mark: string; inside: TemplateField[] }[] = [];
  const follow = (literal: string, field: number): void => {
    for (const { 0: mark, index: offset } of literal.matchAll(/["[\]]/g)) {
      const inner = open.at(-1);
      if (mark === inner?.mark)
        for (const each of open.pop()?.inside ?? [])
          each.closing = { mark, field, literal: literal.slice(offset) };
      else if (inner?.mark !== '"' && mark !== ']') open.push({ mark: mark === '[' ? ']' : '"', inside: [] });
    }
  };
  follow(opening, -1);
  fields.forEach((field, at) => {
    open.at(-1)?.inside.push(field);
    follow(field.literal, at);
  });
}

/** The first place from `at` where the field's literal or closing mark stands, or -1. */
function endOfField(line: string, at: number, field: TemplateField, hasEscapes: boolean): number {
  const { literal, separators, closing } = field;
  if (literal === '') return line.length;
  if (separators.length > 0 || (hasEscapes && closing?.mark === '"')) return endOfOddField(line, at, field);
  const mark = closing ? line.indexOf(closing.mark, at) : -1;
  if (closing?.mark === literal[0]) return mark;
  const end = line.indexOf(literal, at);
  return mark >= 0 && (end < 0 || mark < end) ? mark : end;
}

/** The same, past lists and escapes. */
function endOfOddField(line: string, at: number, { literal, separators, closing }: TemplateField): number {
  for (; at < line.length; at++) {
    const char = line[at];
    const separator = char === ',' || char === ' ' ? separatorAt(line, at, separators) : undefined;
    if (separator) at += separator.length - 1;
    else if (char === closing?.mark || (char === literal[0] && standsAt(line, at, literal))) return at;
    else if (char === '\\' && closing?.mark === '"' && (line[at + 1] === '"' || line[at + 1] === '\\')) at++;
  }
  return -1;
}

function separatorAt(line: string, at: number, separators: readonly string[]): string | undefined {
  return separators.find((text) => standsAt(line, at, text));
}

/** For a few characters, `startsWith` costs more. */
function standsAt(line: string, at: number, text: string): boolean {
  if (at + text.length > line.length) return false;
  for (let offset = 0; offset < text.length; offset++)
    if (line.charCodeAt(at + offset) !== text.charCodeAt(offset)) return false;
  return true;
}

/** Fills in each field's text. If the line does not fit, says where. */
function walk(
  { opening, fields }: Template,
  line: string,
  texts: (string | undefined)[],
): { field: number; at: number; wanted: string } | undefined {
  if (!standsAt(line, 0, opening)) return { field: -1, at: 0, wanted: opening };
  const hasEscapes = line.includes('\\');
  for (let field = 0, at = opening.length; field < fields.length; field++) {
    const own = fields[field] as TemplateField;
    const end = endOfField(line, at, own, hasEscapes);
    const closing = end >= 0 && own.closing && line[end] === own.closing.mark ? own.closing : undefined;
    const wanted = closing?.literal ?? own.literal;
    if (end < 0 || !standsAt(line, end, wanted)) return { field, at, wanted };
    texts[field] = line.slice(at, end);
    at = end + wanted.length;
    if (closing) field = closing.field;
  }
  return undefined;
}

/** Finds a line's fields as a regex finds its groups. Of two with one name, the first counts. */
export function templateMatcher(source: string): Matcher {
  const template = parseTemplate(source);
  const names = template.fields.map(({ name }) => name);
  const exec = (line: string): Fields | null => {
    const texts = new Array<string | undefined>(names.length);
    return walk(template, line, texts) ? null : texts;
  };
  return { regex: { exec }, names: names.map((name, at) => (names.indexOf(name) === at ? name : undefined)) };
}

/** Words that say at which field a line stops fitting. */
export function whereTemplateFails(source: string, line: string): string {
  const template = parseTemplate(source);
  const misfit = walk(template, line, []);
  if (!misfit) return '';
  const { field, at, wanted } = misfit;
  if (field < 0) return `: it does not start with '${wanted}'`;
  const rest = line.slice(at, at + CONTEXT_LENGTH);
  const begins = rest === '' ? 'where the line ends' : `which begins '${rest}'`;
  return `: at $${template.fields[field]?.name}, ${begins}, no '${wanted}' follows`;
}
