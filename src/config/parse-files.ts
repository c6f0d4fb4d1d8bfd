import { setImmediate as nextTurn } from 'node:timers/promises';
import { parseClassic } from './classic.js';
import { isYamlPath, type FileContents } from './configuration.js';
import type { Scan, SourceFile } from './scan.js';

export type ParsedFile = FileContents & Pick<SourceFile, 'text'>;

/** Gives the contents of each file, in order. */
export type YamlReader = (files: readonly SourceFile[]) => Promise<FileContents[]>;

/** Parses the files of a scan, other than those that are the same as `before`. */
export async function parseFiles(
  scan: Scan,
  readYaml: YamlReader,
  before: ReadonlyMap<string, ParsedFile> = new Map(),
): Promise<Map<string, ParsedFile>> {
  const files = scan.entries.filter((entry) => entry.text !== undefined);
  const yamlFiles = files.filter(({ path, text }) => isYamlPath(path) && before.get(path)?.text !== text);
  const yaml = yamlFiles.length > 0 ? await readYaml(yamlFiles) : [];

  const parsed = new Map<string, ParsedFile>();
  for (const file of files) {
    const known = before.get(file.path);
    if (known?.text === file.text) {
      parsed.set(file.path, known);
    } else {
      const contents = yaml[yamlFiles.indexOf(file)] ?? parseClassic(file.path, file.text);
      parsed.set(file.path, { ...contents, text: file.text });
      await nextTurn();
    }
  }
  return parsed;
}
