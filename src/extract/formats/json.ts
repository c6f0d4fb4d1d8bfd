import { skipBlanks, type Scalars } from '../fields/fields.js';

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;

/** Wanted fields are written `a.b`, or as JSON Pointers. */
export function jsonParser(wanted: readonly string[]): (line: string) => Scalars | undefined {
  const paths = wanted.map(pathOf);
  return (line) => {
    const document = parseDocument(line);
    if (!document) return undefined;
    return paths.map((path) => {
      const value = valueAt(document, path);
      if (isRounded(value)) return textOf(valueAt(parseDocument(quoteNumbers(line)), path));
      // Adding 0 makes 0 of -0, as its text would.
      return typeof value === 'number' ? value + 0 : textOf(value);
    });
  };
}

export function pathOf(field: string): string[] {
  if (!field.startsWith('/')) return field.split('.');
  const steps = field.slice(1).split('/');
  return steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~'));
}

export function parseDocument(line: string): unknown {
  // Throwing is slow, so plain text is turned away by its first character.
  const first = line[skipBlanks(line, 0)];
  try {
    return first === '{' || first === '[' ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isRounded(value: unknown): value is number {
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** Keeps the digits that a double would lose. */
export function quoteNumbers(line: string): string {
  return line.replace(STRING_OR_NUMBER, (token, number?: string) => (number ? `"${number}"` : token));
}

export function valueAt(document: unknown, path: readonly string[]): unknown {
  let value = document;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    value = (value as Record<string, unknown>)[step];
  }
  return value;
}

export function textOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  const scalar = typeof value === 'number' || typeof value === 'boolean' || value === null;
  return scalar ? String(value) : undefined;
}
