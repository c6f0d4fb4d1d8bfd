// Writes the libraries' types into dist/types: the entries' declarations, and only those that they lead to.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { PACKAGE_ROOT } from '../src/os/package-info.js';
import { LIBRARIES } from './libraries.js';

const rootDir = join(PACKAGE_ROOT, 'src');
const outDir = join(PACKAGE_ROOT, 'dist/types');

const config: unknown = ts.readConfigFile(join(PACKAGE_ROOT, 'tsconfig.json'), (path) =>
  ts.sys.readFile(path),
).config;
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, PACKAGE_ROOT);
const sources = new Set(LIBRARIES.map((name) => join(rootDir, name, 'index.ts')));
const program = ts.createProgram([...sources], {
  ...options,
  noEmit: false,
  declaration: true,
  emitDeclarationOnly: true,
  rootDir,
  outDir,
});

// The loop also visits what it adds to the set.
for (const source of sources) {
  const { diagnostics } = program.emit(program.getSourceFile(source), (path, text) => {
    ts.sys.writeFile(path, text);
    for (const { fileName } of ts.preProcessFile(text).importedFiles) {
      if (fileName.startsWith('.')) sources.add(join(dirname(source), fileName.replace(/\.js$/, '.ts')));
    }
  });
  const [problem] = diagnostics;
  if (problem) throw new Error(`${source}: ${ts.flattenDiagnosticMessageText(problem.messageText, '\n')}`);
}
// TypeScript lets either kind of module import types that are marked as CommonJS, but not the other way round.
writeFileSync(join(outDir, 'package.json'), '{ "type": "commonjs" }\n');
