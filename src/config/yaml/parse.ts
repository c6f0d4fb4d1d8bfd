import type { FileContents } from '../configuration.js';
import { errorAt } from '../problem.js';
import type { SourceFile } from '../scan.js';

export function parseYaml({ path }: SourceFile): FileContents {
  const problem = errorAt({ file: path, line: 1 }, 'YAML commands are not supported', 'use a classic file');
  return { commands: [], rules: [], problems: [problem] };
}
