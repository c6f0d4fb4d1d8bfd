// Which field a name means, at some point among the rules. Each step that adds fields wraps the scope before it.
import type { Field, Fields } from '../fields/fields.js';
import type { Matcher } from '../fields/pattern.js';
import { pathOf, valueAt } from '../formats/json.js';
import type { Row } from './row.js';

const MAX_NAMES_SHOWN = 100;

/** Where `each` stands. */
export interface Element {
  list: unknown;
  key: string | number | undefined;
  item: unknown;
}

export interface Scope {
  /** It is slow, so ask once and keep the field. */
  readonly field: (name: string) => Field;
  /** Names that the present row may have, for showing it. */
  readonly names: () => string[];
  /** Of the innermost `each`. */
  readonly element?: Element;
}

export const textField = (text: Field['text']): Field => ({ value: text, text });

/** `first`, or `second` in a row that lacks it. */
export function either(first: Field, second: Field): Field {
  return {
    value: () => {
      const value = first.value();
      return value === undefined ? second.value() : value;
    },
    text: () => first.text() ?? second.text(),
  };
}

export function withField(outer: Scope, name: string, field: Field): Scope {
  return {
    ...outer,
    field: (wanted) => (wanted === name ? field : outer.field(wanted)),
    names: () => [...outer.names(), name],
  };
}

export function withGroups(outer: Scope, matcher: Matcher | undefined, groups: () => Fields): Scope {
  const add = (scope: Scope, name: string | undefined, index: number): Scope => {
    const field = textField(() => groups()[index]);
    return name === undefined ? scope : withField(scope, name, field);
  };
  return matcher?.names.reduce(add, outer) ?? outer;
}

/** The element's keys hide the fields before it. `key` and `item` are fields too, where nothing else has the name. */
export function withElement(outer: Scope, element: Element, row: Row): Scope {
  const key: Field = { value: () => element.key, text: () => String(element.key) };
  const item: Field = {
    value: () => element.item,
    text: () => row.textAt(element.list, [String(element.key)]),
  };
  const field = (name: string): Field => {
    const before = outer.field(name);
    const own = name === 'key' ? key : name === 'item' ? item : undefined;
    const other = own ? (outer.element ? own : either(before, own)) : before;
    const [whole, steps] = [[name], pathOf(name)];
    const pathInItem = (): string[] | undefined => {
      const { item } = element;
      if (typeof item !== 'object' || item === null) return undefined;
      if (Object.hasOwn(item, name)) return whole;
      return Object.hasOwn(item, steps[0] as string) ? steps : undefined;
    };
    return {
      value: (path = pathInItem()) => (path ? valueAt(element.item, path) : other.value()),
      text: (path = pathInItem()) => (path ? row.textAt(element.item, path) : other.text()),
    };
  };
  // The record's arrays hold the other elements too, which would crowd this one out.
  const names = (): string[] => [
    ...leafNames(element.item),
    'key',
    'item',
    ...outer.names().filter((name) => !/^\/(.*\/)?\d+(\/|$)/.test(name)),
  ];
  return { element, field, names };
}

/** How `value` would name the first few scalars in some JSON. */
export function leafNames(root: unknown): string[] {
  const paths: [path: string[], value: unknown][] = [[[], root]];
  const names: string[] = [];
  for (const [path, value] of paths) {
    if (typeof value === 'object' && value !== null) {
      const room = Math.max(0, 2 * MAX_NAMES_SHOWN - paths.length);
      for (const [step, inner] of Object.entries(value).slice(0, room)) paths.push([[...path, step], inner]);
    } else if (path.some((step) => /^\d+$|^\/|\./.test(step))) {
      names.push(path.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join(''));
    } else if (path.length > 0) names.push(path.join('.'));
  }
  return names;
}

/** The first fields that the present row has. */
export function fieldsOf({ names, field }: Scope): [name: string, text: string][] {
  const pairs = [...new Set(names())].map((name) => [name, field(name).text()]);
  return pairs.filter((pair): pair is [string, string] => pair[1] !== undefined).slice(0, MAX_NAMES_SHOWN);
}
