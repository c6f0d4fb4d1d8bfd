import { messageOf } from '../model/errors.js';
import { isYamlPath, type FileContents } from './configuration.js';
import { parseFile } from './parse-file.js';
import { errorAt } from './problem.js';
import type { SourceFile } from './scan.js';

// This much classic text takes a few milliseconds, which is far less than starting a process.
const MAX_LENGTH_ON_LOOP = 32 << 10;

interface Parse {
  readonly text: string;
  readonly control: AbortController;
  done?: Promise<void>;
  /** Undefined while it is under way. */
  contents?: FileContents;
  /** It failed for a reason that may pass, such as a shortage of memory. */
  interrupted?: true;
}

/** Parses for the agent: only what has changed, and anything costly in another process. */
export class ParseCache {
  private readonly parses = new Map<string, Parse>();

  get interrupted(): boolean {
    return [...this.parses.values()].some(({ interrupted }) => interrupted);
  }

  /** By path, for the files whose parse has finished. */
  get contents(): Map<string, FileContents> {
    return new Map([...this.parses].flatMap(([path, { contents }]) => (contents ? [[path, contents]] : [])));
  }

  /** Starts on whatever has changed, and gives up on versions that have gone. */
  update(files: readonly SourceFile[]): void {
    const texts = new Map(files.map(({ path, text }) => [path, text]));
    for (const [path, { text, control, interrupted }] of this.parses) {
      if (texts.get(path) === text && !interrupted) continue;
      control.abort();
      this.parses.delete(path);
    }
    let length = 0;
    for (const file of files.filter(({ path }) => !this.parses.has(path))) {
      const costly = isYamlPath(file.path) || (length += file.text.length) > MAX_LENGTH_ON_LOOP;
      const parse: Parse = { text: file.text, control: new AbortController() };
      parse.done = complete(parse, file, costly);
      this.parses.set(file.path, parse);
    }
  }

  /** Settles when these files, or all, have been parsed. Never rejects. */
  async finished(wanted: (path: string) => boolean = () => true): Promise<void> {
    for (const [path, { done }] of [...this.parses]) if (wanted(path)) await done;
  }
}

async function complete(parse: Parse, file: SourceFile, costly: boolean): Promise<void> {
  try {
    const parser = costly ? (await import('./parse-apart.js')).parseApart : parseFile;
    parse.contents = await parser(file, parse.control.signal);
  } catch (error) {
    const message = `could not be parsed: ${messageOf(error)}`;
    const problem = errorAt({ file: file.path, line: 1 }, message, 'it will be tried again');
    parse.contents = { commands: [], rules: [], problems: [problem] };
    parse.interrupted = true;
  }
}
