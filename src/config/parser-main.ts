// The process that a `ParserProcess` starts. It answers each file with its contents, and ends when the agent lets go.
import { parseFile } from './parse-file.js';
import type { SourceFile } from './scan.js';

// Without a listener, SIGUSR1 makes Node open a debugger port to every local user.
process.on('SIGUSR1', () => {});
process.on('message', (file: SourceFile) => {
  void parseFile(file).then((contents) => process.send?.(contents));
});
