// The process that `readYamlApart` starts.
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import type { SourceFile } from '../scan.js';
import { parseYaml } from './parse.js';

const files = deserialize(await buffer(process.stdin)) as SourceFile[];
process.stdout.write(serialize(files.map(parseYaml)));
