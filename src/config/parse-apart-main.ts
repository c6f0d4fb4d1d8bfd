// The process that `parseApart` starts.
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import { parseFile } from './parse-file.js';
import type { SourceFile } from './scan.js';

const files = deserialize(await buffer(process.stdin)) as SourceFile[];
process.stdout.write(serialize(await Promise.all(files.map(parseFile))));
