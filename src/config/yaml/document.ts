import { isAlias, isMap, isScalar, isSeq, Lexer, LineCounter } from 'yaml';
import type { ParsedNode, Scalar, YAMLError, YAMLMap, YAMLSeq } from 'yaml';
import type { Location } from '../../access/rule.js';
import { errorAt, type Problem } from '../problem.js';
import { parseDocuments, TooLarge } from './syntax.js';

// With aliases written out.
const MAX_EXPANDED = { characters: 2 << 20, values: 250_000 };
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

type Size = typeof MAX_EXPANDED;

/** A YAML file as plain data that can still tell which line each key came from. */
export class YamlFile {
  /** Empty after a syntax error, past which nothing can be relied on. */
  readonly documents: Data[] = [];
  readonly problems: Problem[] = [];
  private readonly lineCounter = new LineCounter();
  private readonly offsets = new WeakMap<object, Map<PropertyKey, number>>();
  private readonly anchors = new Map<string, { data: Data; size: Size }>();
  private total: Size = { characters: 0, values: 0 };

  constructor(
    private readonly file: string,
    source: string,
  ) {
    try {
      this.documents = this.read(source);
    } catch (error) {
      if (!(error instanceof TooLarge)) throw error;
      this.report(error.offset, error.message, error.hint);
    }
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

  private read(source: string): Data[] {
    // The library takes a lone CR for part of a line, so a first comment would swallow the file.
    const { text, unquoted } = withoutBareBraces(source.replace(/\r\n?/g, '\n'));
    const documents = parseDocuments(text, this.lineCounter);
    for (const { offset, name } of unquoted) {
      this.report(
        offset,
        `an unquoted \${${name}} in a [...] list`,
        `put quotes around its word, or write $${name}`,
      );
    }
    const errors = documents.flatMap((document) => [...document.errors, ...document.warnings]);
    if (errors.length === 0) return documents.map(({ contents }) => this.convert(contents));
    this.reportSyntax(errors, text.split('\n'));
    return [];
  }

  private reportSyntax(errors: readonly YAMLError[], lines: readonly string[]): void {
    const firstOfLine = new Map(errors.toReversed().map((error) => [this.at(error.pos[0]).line, error]));
    for (const { pos, message, code } of [...firstOfLine.values()].reverse().slice(0, MAX_SYNTAX_ERRORS)) {
      const pasted = /:\u00a0|^ *\u00a0/.test(lines[this.at(pos[0]).line - 1] ?? '');
      const hint = pasted ? 'replace the no-break space on this line with a plain one' : SYNTAX_HINTS[code];
      this.report(pos[0], `bad YAML: ${message}`, hint ?? SYNTAX_HINT);
    }
  }

  private convert(node: ParsedNode | null): Data {
    if (isAlias(node)) {
      const anchored = this.anchors.get(node.source);
      if (anchored) {
        this.count(anchored.size);
        return anchored.data;
      }
      this.report(node.range[0], `no anchor &${node.source} stands above`, 'quote text that starts with *');
    }
    const before = this.total;
    this.count({ characters: isScalar(node) ? node.source.length : 0, values: 1 });
    let data: Data = null;
    if (isScalar(node)) data = this.convertScalar(node);
    else if (isSeq(node)) data = this.convertList(node);
    else if (isMap(node)) data = this.convertMap(node);
    if (node?.anchor) {
      const { characters, values } = this.total;
      const size = { characters: characters - before.characters, values: values - before.values };
      this.anchors.set(node.anchor, { data, size });
    }
    return data;
  }

  private count({ characters, values }: Size): void {
    this.total = { characters: this.total.characters + characters, values: this.total.values + values };
    if (this.total.characters <= MAX_EXPANDED.characters && this.total.values <= MAX_EXPANDED.values) return;
    const message = `with its aliases written out, it is over 2 MiB or ${MAX_EXPANDED.values} keys and values`;
    throw new TooLarge(message, 'use fewer aliases, or split the file');
  }

  private convertScalar({ source, type, range }: Scalar.Parsed): Data {
    if (/[\0\ufffd]/.test(source))
      this.report(range[0], 'this is not UTF-8 text', 'save it as UTF-8, with no NUL');
    return source === '' && type === 'PLAIN' ? null : source;
  }

  private convertList({ items }: YAMLSeq.Parsed): Data {
    const data = items.map((item) => this.convert(item));
    this.offsets.set(data, new Map(items.map((item, index) => [index, item.range[0]])));
    return data;
  }

  private convertMap({ items, range }: YAMLMap.Parsed): Data {
    const entries = new Map<string, Data>();
    const offsets = new Map<PropertyKey, number>();
    const bases: Record<string, Data>[][] = [];
    for (const pair of items) {
      const offset = (pair.key as ParsedNode | null)?.range[0] ?? range[0];
      const [key, value] = [this.convert(pair.key), this.convert(pair.value)];
      if (typeof key !== 'string' || key === '__proto__') {
        this.report(offset, 'this cannot be a key', 'use a plain word, or put quotes around the whole value');
      } else if (key === '<<') {
        const merged = Array.isArray(value) ? value : [value];
        if (merged.every(isMapping)) bases.push(merged);
        else this.report(offset, '<< takes only mappings', 'write <<: *anchor');
      } else if (entries.has(key)) {
        const first = this.at(offsets.get(key) ?? 0).line;
        this.report(offset, `duplicate name: "${key}" is already on line ${first}`, 'rename or remove one');
      } else {
        entries.set(key, value);
        offsets.set(key, offset);
      }
    }
    for (const base of bases.flat()) this.inherit(base, entries, offsets);
    const data = Object.fromEntries(entries);
    this.offsets.set(data, offsets);
    return data;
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
