#!/usr/bin/env node
// Is built as each program's NAME.js, and runs the NAME.cjs beside it. Compiling that would be a third of the start.
import { createRequire } from 'node:module';
import type * as fs from 'node:fs';
import type * as url from 'node:url';
import type * as vm from 'node:vm';
import { cacheSuffix } from './cache-suffix.js';

// An `import` of Node's modules would load all their parts, even the lazy ones.
const require = createRequire(import.meta.url);
const { existsSync, readFileSync } = require('node:fs') as typeof fs;
const { fileURLToPath } = require('node:url') as typeof url;
const { Script } = require('node:vm') as typeof vm;

const filename = fileURLToPath(import.meta.url).replace(/js$/, 'cjs');
const cache = filename + cacheSuffix();
const cachedData = existsSync(cache) ? readFileSync(cache) : undefined;
const script = new Script(readFileSync(filename, 'utf8'), { filename, cachedData });
(script.runInThisContext() as (require: NodeJS.Require, url: string) => void)(require, import.meta.url);
