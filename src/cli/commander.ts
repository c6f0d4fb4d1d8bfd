import { createRequire } from 'node:module';
import type * as commander from 'commander';

// Importing a CommonJS package starts Node's lexer for its exports, which would add a fifth to `run`'s start-up.
export const { createCommand, createOption, InvalidArgumentError } = createRequire(import.meta.url)(
  'commander',
) as typeof commander;
