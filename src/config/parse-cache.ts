import { messageOf } from '../model/errors.js';
import { isYamlPath, type FileContents } from './configuration.js';
import { parseFile } from './parse-file.js';
import { errorAt } from './problem.js';
import type { SourceFile } from './scan.js';

// This much classic text takes a few milliseconds, which is far less than starting a process.
const MAX_LENGTH_ON_LOOP = 32 << 10;

/** Parses for the agent: only what has changed, and anything costly in another process. */
export class ParseCache {
  /** Whether the last update failed for a reason that may pass, such as a shortage of memory. */
  interrupted = false;
  private known = new Map<string, { text: string; contents: FileContents }>();

  /** The contents of each file, by path. Never rejects. */
  async update(files: readonly SourceFile[]): Promise<Map<string, FileContents>> {
    const texts = new Map(files.map(({ path, text }) => [path, text]));
    this.known = new Map([...this.known].filter(([path, { text }]) => texts.get(path) === text));

    const costly: SourceFile[] = [];
    let length = 0;
    for (const file of files.filter(({ path }) => !this.known.has(path))) {
      if (isYamlPath(file.path) || (length += file.text.length) > MAX_LENGTH_ON_LOOP) costly.push(file);
      else this.remember(file, await parseFile(file));
    }

    const failure = costly.length > 0 ? await this.rememberApart(costly) : undefined;
    this.interrupted = failure !== undefined;
    return new Map(
      files.map(({ path }) => [path, this.known.get(path)?.contents ?? unparsed(path, failure)]),
    );
  }

  /** Gives the reason if it fails. */
  private async rememberApart(files: readonly SourceFile[]): Promise<string | undefined> {
    try {
      const { parseApart } = await import('./parse-apart.js');
      const parsed = await parseApart(files);
      for (const [index, file] of files.entries()) this.remember(file, parsed[index]);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }

  private remember({ path, text }: SourceFile, contents: FileContents | undefined): void {
    if (contents) this.known.set(path, { text, contents });
  }
}

function unparsed(file: string, reason: string | undefined): FileContents {
  const problem = errorAt({ file, line: 1 }, `could not be parsed: ${reason}`, 'it will be tried again');
  return { commands: [], rules: [], problems: [problem] };
}
