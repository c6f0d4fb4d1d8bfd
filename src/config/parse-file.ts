import { parseClassic } from './classic.js';
import { isYamlPath, type FileContents } from './configuration.js';
import type { SourceFile } from './scan.js';

/** Parses either format. The YAML libraries load on first use. */
export async function parseFile(file: SourceFile): Promise<FileContents> {
  if (!isYamlPath(file.path)) return parseClassic(file.path, file.text);
  const { parseYaml } = await import('./yaml/parse.js');
  return parseYaml(file);
}
