import { isAlias, isMap, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments } from 'yaml';
import type { ParsedNode, Scalar, YAMLError, YAMLMap, YAMLSeq } from 'yaml';
import type { Location } from '../../access/rule.js';
import { errorAt, type Problem } from '../problem.js';

// In characters, with aliases written out: twice what the largest file can hold without them.
const MAX_EXPANDED_SIZE = 2 << 20;
const MAX_SYNTAX_ERRORS = 10;

const SYNTAX_HINTS: Readonly<Record<string, string>> = {
  TAB_AS_INDENT: 'indent with spaces',
  BAD_DQ_ESCAPE: 'use single quotes, which keep backslashes',
  BAD_INDENT: 'line this up with its neighbours, and close each [ and { above it',
};
const SYNTAX_HINT =
  'check the indentation, and put \'quotes\' around text that holds ": " or starts with a symbol';

/** Every scalar is the text that was typed, or null where nothing was. */
export type Data = string | null | Data[] | { [key: string]: Data };
export type KeyPath = readonly PropertyKey[];

interface Sized {
  readonly data: Data;
  readonly size: number;
}

/** A YAML file as plain data that can still tell which line each key came from. */
export class YamlFile {
  /** Empty after a syntax error, past which nothing can be relied on. */
  readonly documents: Data[] = [];
  readonly problems: Problem[] = [];
  private readonly lineCounter = new LineCounter();
  private readonly offsets = new WeakMap<object, Map<PropertyKey, number>>();
  private readonly anchors = new Map<string, Sized>();

  constructor(
    private readonly file: string,
    source: string,
  ) {
    const options = {
      schema: 'failsafe',
      uniqueKeys: false,
      prettyErrors: false,
      lineCounter: this.lineCounter,
    };
    // The library takes a lone CR for part of a line, so a first comment would swallow the file.
    const { text, unquoted } = withoutBareBraces(source.replace(/\r\n?/g, '\n'));
    const documents = parseAllDocuments(text, options);
    for (const { offset, name } of unquoted) {
      this.report(
        offset,
        `an unquoted \${${name}} in a [...] list`,
        `put quotes around its word, or write $${name}`,
      );
    }
    const errors = documents.flatMap((document) => [...document.errors, ...document.warnings]);
    if (errors.length > 0) {
      this.reportSyntax(errors, text.split('\n'));
      return;
    }
    const converted = documents.map(({ contents }) => this.convert(contents));
    if (sizeOf(converted) <= MAX_EXPANDED_SIZE) this.documents = converted.map(({ data }) => data);
    else this.report(0, 'its aliases expand to over 2 MiB', 'use fewer aliases, or split the file');
  }

  /** The line of the last key on the path that exists. */
  locate(root: Data, path: KeyPath): Location {
    let offset = 0;
    let data: Data | undefined = root;
    for (const key of path) {
      if (typeof data !== 'object' || data === null) break;
      offset = this.offsets.get(data)?.get(key) ?? offset;
      data = (data as Record<PropertyKey, Data>)[key];
    }
    return this.at(offset);
  }

  private reportSyntax(errors: readonly YAMLError[], lines: readonly string[]): void {
    const firstOfLine = new Map(errors.toReversed().map((error) => [this.at(error.pos[0]).line, error]));
    for (const { pos, message, code } of [...firstOfLine.values()].reverse().slice(0, MAX_SYNTAX_ERRORS)) {
      const pasted = /:\u00a0|^ *\u00a0/.test(lines[this.at(pos[0]).line - 1] ?? '');
      const hint = pasted ? 'replace the no-break space on this line with a plain one' : SYNTAX_HINTS[code];
      this.report(pos[0], `bad YAML: ${message}`, hint ?? SYNTAX_HINT);
    }
  }

  private convert(node: ParsedNode | null): Sized {
    if (isAlias(node)) {
      const anchored = this.anchors.get(node.source);
      if (anchored) return anchored;
      this.report(node.range[0], `no anchor &${node.source} stands above`, 'quote text that starts with *');
    }
    let sized: Sized = { data: null, size: 1 };
    if (isScalar(node)) sized = this.convertScalar(node);
    else if (isSeq(node)) sized = this.convertList(node);
    else if (isMap(node)) sized = this.convertMap(node);
    if (node?.anchor) this.anchors.set(node.anchor, sized);
    return sized;
  }

  private convertScalar({ source, type, range }: Scalar.Parsed): Sized {
    if (/[\0\ufffd]/.test(source))
      this.report(range[0], 'this is not UTF-8 text', 'save it as UTF-8, with no NUL');
    return { data: source === '' && type === 'PLAIN' ? null : source, size: source.length + 1 };
  }

  private convertList({ items }: YAMLSeq.Parsed): Sized {
    const converted = items.map((item) => this.convert(item));
    const data = converted.map((item) => item.data);
    this.offsets.set(data, new Map(items.map((item, index) => [index, item.range[0]])));
    return { data, size: 1 + sizeOf(converted) };
  }

  private convertMap({ items, range }: YAMLMap.Parsed): Sized {
    const entries = new Map<string, Data>();
    const offsets = new Map<PropertyKey, number>();
    const bases: Data[] = [];
    let size = 1;
    for (const pair of items) {
      const offset = (pair.key as ParsedNode | null)?.range[0] ?? range[0];
      const [key, value] = [this.convert(pair.key), this.convert(pair.value)];
      size += key.size + value.size;
      if (typeof key.data !== 'string' || key.data === '__proto__') {
        this.report(offset, 'this cannot be a key', 'use a plain word, or put quotes around the whole value');
      } else if (key.data === '<<') {
        const merged = Array.isArray(value.data) ? value.data : [value.data];
        if (merged.every(isMapping)) bases.push(...merged);
        else this.report(offset, '<< takes only mappings', 'write <<: *anchor');
      } else if (entries.has(key.data)) {
        const first = this.at(offsets.get(key.data) ?? 0).line;
        this.report(
          offset,
          `duplicate name: "${key.data}" is already on line ${first}`,
          'rename or remove one',
        );
      } else {
        entries.set(key.data, value.data);
        offsets.set(key.data, offset);
      }
    }
    if (size <= MAX_EXPANDED_SIZE)
      for (const base of bases.filter(isMapping)) this.inherit(base, entries, offsets);
    const data = Object.fromEntries(entries);
    this.offsets.set(data, offsets);
    return { data, size };
  }

  private inherit(
    base: Record<string, Data>,
    entries: Map<string, Data>,
    offsets: Map<PropertyKey, number>,
  ): void {
    for (const [key, value] of Object.entries(base)) {
      if (entries.has(key)) continue;
      entries.set(key, value);
      offsets.set(key, this.offsets.get(base)?.get(key) ?? 0);
    }
  }

  private at(offset: number): Location {
    return { file: this.file, line: Math.max(1, this.lineCounter.linePos(offset).line) };
  }

  private report(offset: number, message: string, hint: string): void {
    this.problems.push(errorAt(this.at(offset), message, hint));
  }
}

export function isMapping(data: Data | undefined): data is Record<string, Data> {
  return typeof data === 'object' && data !== null && !Array.isArray(data);
}

const sizeOf = (parts: readonly Sized[]): number => parts.reduce((sum, { size }) => sum + size, 0);

/**
 * In `[ls, ${name}]` YAML takes the brace for the start of a mapping. Each such slip is noted and
 * respelt, so that it does not hide the file's other problems.
 */
function withoutBareBraces(source: string): { text: string; unquoted: { offset: number; name: string }[] } {
  const unquoted: { offset: number; name: string }[] = [];
  if (!source.includes('${')) return { text: source, unquoted };
  const braced = /(?<=\$)\{(\w+)\}/y;
  let offset = 0;
  for (const token of new Lexer().lex(source)) {
    braced.lastIndex = offset;
    const name = token === '{' ? braced.exec(source)?.[1] : undefined;
    if (name) unquoted.push({ offset, name });
    // The lexer's own markers are not in the source.
    if (source.startsWith(token, offset)) offset += token.length;
  }
  const slips = new Set(unquoted.map((slip) => slip.offset));
  const text = source.replace(/\{(\w+)\}/g, (whole, name: string, at: number) =>
    slips.has(at) ? `${name}..` : whole,
  );
  return { text, unquoted };
}
