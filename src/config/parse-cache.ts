import { messageOf } from '../model/errors.js';
import { parseClassic } from './classic.js';
import { isYamlPath, type FileContents } from './configuration.js';
import { ParserProcess } from './parser-process.js';
import { errorAt } from './problem.js';
import type { SourceFile } from './scan.js';

// This much classic text takes a few milliseconds, which is far less than starting a process.
const MAX_LENGTH_ON_LOOP = 32 << 10;

interface Parse {
  readonly file: SourceFile;
  /** Aborted when this version of the file has gone. */
  readonly control: AbortController;
  /** Undefined while it is under way. */
  contents?: FileContents;
  /** It failed for a reason that may pass, such as a shortage of memory. */
  interrupted?: true;
}

/** Parses for the agent: only what has changed, and anything costly in one child process for each change. */
export class ParseCache {
  readonly #parses = new Map<string, Parse>();
  readonly #children = new Set<Promise<void>>();

  get interrupted(): boolean {
    return [...this.#parses.values()].some(({ interrupted }) => interrupted);
  }

  /** The paths that are still being parsed. */
  get pending(): string[] {
    return [...this.#parses].filter(([, { contents }]) => !contents).map(([path]) => path);
  }

  contentsOf(path: string): FileContents | undefined {
    return this.#parses.get(path)?.contents;
  }

  /** Starts on whatever has changed, and gives up on versions that have gone. */
  update(files: readonly SourceFile[]): void {
    const texts = new Map(files.map(({ path, text }) => [path, text]));
    for (const [path, { file, control, contents, interrupted }] of this.#parses) {
      if (texts.get(path) === file.text && !interrupted) continue;
      if (!contents) control.abort();
      this.#parses.delete(path);
    }
    const costly: Parse[] = [];
    let length = 0;
    for (const file of files.filter(({ path }) => !this.#parses.has(path))) {
      const parse: Parse = { file, control: new AbortController() };
      this.#parses.set(file.path, parse);
      if (isYamlPath(file.path) || (length += file.text.length) > MAX_LENGTH_ON_LOOP) costly.push(parse);
      else parse.contents = parseClassic(file.path, file.text);
    }
    const child = parseInChild(costly).then(() => void this.#children.delete(child));
    this.#children.add(child);
  }

  /** Resolves when nothing is pending. */
  async finished(): Promise<void> {
    await Promise.all(this.#children);
  }
}

/** Takes the shortest file first. One that ends the child costs the rest only the start of another. Never rejects. */
async function parseInChild(parses: readonly Parse[]): Promise<void> {
  let parser: ParserProcess | undefined;
  for (const parse of parses.toSorted((a, b) => a.file.text.length - b.file.text.length)) {
    const { file, control } = parse;
    if (control.signal.aborted) continue;
    try {
      if (!parser?.isAlive) parser = new ParserProcess();
      parse.contents = await parser.parse(file, control.signal);
    } catch (error) {
      const message = `could not be parsed: ${messageOf(error)}`;
      const problem = errorAt({ file: file.path, line: 1 }, message, 'it will be tried again');
      parse.contents = { commands: [], rules: [], problems: [problem] };
      parse.interrupted = true;
    }
  }
  parser?.close();
}
